"""The CRF layer: its speed, and what training through rules gives."""
