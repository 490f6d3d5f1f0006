"""What fairctl fits and saves: models, transports and thresholds."""
