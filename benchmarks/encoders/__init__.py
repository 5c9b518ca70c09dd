"""Which encoder to pick: each of `Labeler`'s, beside CRFsuite, spaCy and transformers."""
