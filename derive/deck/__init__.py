"""A document as slides: `sections` divides it, `outline` chooses, and `layout` places."""
