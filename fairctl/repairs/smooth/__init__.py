"""Smoothing of scores over similar rows."""
