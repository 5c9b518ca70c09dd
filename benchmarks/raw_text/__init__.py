"""A pretrained tagger on raw text against the same given as words."""
