"""How work, answers and changes look. `passages` says what is shown; the others, how it is drawn."""
