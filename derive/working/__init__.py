"""Stage 4: equations become worked lines, in a small subset of TeX. They have no language or format."""
