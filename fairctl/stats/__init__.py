"""Statistics on arrays: distributions, cells and intervals."""
