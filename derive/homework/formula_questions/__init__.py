"""Questions that ask for a gradient's formula. An answer is judged by value, so any form is right."""
