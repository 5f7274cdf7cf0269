"""One module or package for each kind of source, with a function `resolve`."""
