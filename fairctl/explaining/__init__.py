"""What drives a gap, and where it is widest."""
