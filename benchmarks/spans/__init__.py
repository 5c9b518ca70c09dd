"""Decoding span scores, against torch-struct and against greedy decoding."""
