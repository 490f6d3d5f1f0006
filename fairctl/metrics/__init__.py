"""Metrics on arrays, and the catalogue that declares them."""
