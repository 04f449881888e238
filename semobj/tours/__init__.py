"""Guided tours: answers about code that can be walked step by step."""
