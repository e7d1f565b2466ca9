"""Fonts, and our subset of TeX as HTML or as placed glyphs. WeasyPrint has no MathML or JavaScript."""
