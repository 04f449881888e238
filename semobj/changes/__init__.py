"""Changes that are rehearsed in isolation, shown as a diff, applied to the live objects and undone."""
