"""Checkpoints: ours, the authors' and the Hub's."""
