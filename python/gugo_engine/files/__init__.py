"""Model folders, and writes that leave a file whole."""
