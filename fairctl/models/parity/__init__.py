"""The parity penalty: alike scores for groups, from a model that never reads the group."""
