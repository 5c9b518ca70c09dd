"""A tree-search decoder for sequence labeling."""
