"""Pictures, colour and masks, and reading and writing them."""
