"""What `kernel="auto"` does."""
