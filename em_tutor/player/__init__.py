"""A frame (a picture and its HTML) for each position, and the browser module that shows them."""
