"""Edits as plain data: the light axes' formulas, fitting and rendering."""
