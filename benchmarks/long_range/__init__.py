"""What long-range clues add to the best chain, and what tuning adds to a frozen model."""
