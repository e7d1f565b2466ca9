"""Mathematics as a tree, from the printers that make it to the writers that set it."""
