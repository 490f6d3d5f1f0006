"""The chapters on repairs: the one that the user made, and what one by transport would cost."""
