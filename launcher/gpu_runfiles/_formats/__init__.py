"""The files, names and errors that every stage shares."""
