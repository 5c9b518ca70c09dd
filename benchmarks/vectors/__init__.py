"""The default labeler against the same with no encoder."""
