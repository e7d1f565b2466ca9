"""A document as a lecture: `outline` chooses and titles, `pictures` illustrates, and `layout` places."""
