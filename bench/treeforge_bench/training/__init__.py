"""Training speed and memory, beside the peers."""
