"""The declarations of each library that has a stub. A module is named by its short name."""
