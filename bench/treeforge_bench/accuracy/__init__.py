"""Held-out accuracy of the default tree and forest, beside tuned peers."""
