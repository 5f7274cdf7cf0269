"""This machine's GPUs: finding them, and sharing them between tests."""
