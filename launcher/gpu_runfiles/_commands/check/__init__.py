"""`check`: one real operation for each library, compared with a reference."""
