"""Checks on real data that every interface gives the interpreter's bits."""
