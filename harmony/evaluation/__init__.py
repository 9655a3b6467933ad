"""Scoring models, and other tools' results, on a benchmark."""
