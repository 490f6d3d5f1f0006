"""Fitted results as SQL: the dialects, and the parts that every kind of query shares."""
