"""Figures with each row's influence on them, from which two scores of the same rows get a paired interval."""
