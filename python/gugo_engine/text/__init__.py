"""Words, and the spans that labels mark."""
