"""Nested spans against the outer layer alone."""
