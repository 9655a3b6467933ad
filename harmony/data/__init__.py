"""Datasets, and the synthesis of training examples."""
