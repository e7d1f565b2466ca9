"""Fonts, and mathematics measured in them, broken to a width, and set as HTML."""
