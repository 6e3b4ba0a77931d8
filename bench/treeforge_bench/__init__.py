"""Treeforge beside its peers."""
