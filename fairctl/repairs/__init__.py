"""Repairs of any model's scores, one folder for each method."""
