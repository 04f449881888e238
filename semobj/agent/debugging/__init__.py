"""The debugging agent: it takes the suspects of a recorded run, tests them, and explains."""
