"""Helpers for rules written in Python."""
