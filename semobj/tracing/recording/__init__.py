"""Recording every value of a run with what it was computed from, to follow data backwards."""
