"""The command line: its start, and its share of the work on a cluster."""
