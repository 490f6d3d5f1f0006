"""Maps that give groups the same distribution of scores."""
