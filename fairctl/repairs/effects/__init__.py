"""What a repair did: the figures before and after, and who wins and who loses."""
