"""Running an example in the sandbox, and seeing what happens inside it."""
