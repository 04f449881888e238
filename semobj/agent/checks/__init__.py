"""Checks on an answer that need no model."""
