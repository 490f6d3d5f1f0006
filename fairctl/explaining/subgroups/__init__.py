"""Finding the subgroups that fare worst: a search on half of the rows, and a test on the other half."""
