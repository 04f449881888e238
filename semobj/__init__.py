"""Talk to live Python objects."""
