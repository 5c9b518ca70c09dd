"""From labeled text to clues: features, chi-square mining and weights. NumPy and SciPy only."""
