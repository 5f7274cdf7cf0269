"""What a test gets: leased devices, caches of its own, and pytest."""
