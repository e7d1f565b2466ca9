"""Stage 3: the equations are evaluated and checked. Nothing here knows a language or a format."""
