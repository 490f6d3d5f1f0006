"""Cut-offs that give groups the same rates."""
