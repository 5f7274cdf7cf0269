"""What a user starts: the command line, and a Bazel target's launcher."""
