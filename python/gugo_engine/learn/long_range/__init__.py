"""Learns the clues that no chain can hold, from any model's boards for text that it never saw."""
