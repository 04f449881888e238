"""What an agent can do with a live object. Everything here runs in isolation."""
