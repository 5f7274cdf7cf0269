"""`doctor`. Under Bazel it runs in the launcher, so it needs only the standard library."""
