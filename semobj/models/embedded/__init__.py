"""The model that semobj runs itself: its files, its server process and its prompt."""
