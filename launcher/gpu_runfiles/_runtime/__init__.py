"""What a launched program can call."""
