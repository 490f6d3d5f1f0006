"""Measuring any model's output, and checking it against limits."""
