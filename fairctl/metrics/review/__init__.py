"""What a fair-lending or pay review adds to an audit: controls, pooled segments, inferred groups and amounts."""
