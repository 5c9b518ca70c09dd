"""`Labeler` with no encoder against python-crfsuite."""
