"""The default network and its parts."""
