"""Labeling runs over files: parts, restarts and clusters."""
