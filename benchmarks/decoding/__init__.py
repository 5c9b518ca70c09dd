"""Benchmarks of the decoder: `python -m benchmarks.decoding [BOARDS_FOLDER]`."""
