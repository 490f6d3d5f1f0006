"""From an audit's inputs to the metrics of a review."""
