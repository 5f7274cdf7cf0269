"""The built-in plugins. Each module has a class for each library that it drives."""
