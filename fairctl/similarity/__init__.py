"""Who is like whom, on arrays: points, the pair kernel and graphs."""
