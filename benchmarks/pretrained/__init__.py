"""PretrainedTagger against transformers' pipeline."""
