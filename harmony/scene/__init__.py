"""Layers on a background: placing and compositing."""
