"""Columns as numbers, levels, groups, labels and features."""
