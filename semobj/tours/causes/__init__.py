"""Narrowing down the cause of a symptom from a recorded run. No model takes part."""
