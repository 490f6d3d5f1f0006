"""Training methods side by side, on held-back rows."""
