"""Regular expressions over labels."""
