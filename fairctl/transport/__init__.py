"""Group repair on arrays: barycenter maps and per-group thresholds."""
