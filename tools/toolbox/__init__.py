"""Sets up what this repository's scripts need, in the user's cache folder."""
