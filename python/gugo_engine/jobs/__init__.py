"""Labeling runs over files: parts, restarts and clusters."""

# The collector's threshold in our own processes. A part's records die together and in no cycle,
# and at the default, walking them takes a quarter of a run.
YOUNG_OBJECTS = 50_000
