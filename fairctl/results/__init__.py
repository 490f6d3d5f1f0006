"""What the results of all commands share."""
