"""Additive models on arrays: link(score) = offset + θ[0] + Σ h(feature)."""
