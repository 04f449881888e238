"""What live objects look like: their state, a sketch of their shape, previews and secrets."""
