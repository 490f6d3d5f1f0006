"""Training, fine-tuning and scoring."""
