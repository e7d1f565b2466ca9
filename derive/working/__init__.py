"""Equations become worked lines: formula, numbers put in, result. They have no language or format."""
