"""The chapters as slides: `script` collects their blocks, `outline` chooses, and `layout` places them."""
