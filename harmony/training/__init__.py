"""Training: data, composite synthesis, losses and one loop."""
