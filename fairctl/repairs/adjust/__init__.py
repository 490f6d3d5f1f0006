"""Adjusting any model's scores from features alone, so that no sensitive column is read when scoring."""
