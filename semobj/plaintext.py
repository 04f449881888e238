"""Keeping text from objects and models from acting on a terminal."""

import unicodedata


def visible(text: str) -> str:
    """Spell out whatever could move the cursor, recolour the screen or reorder a line."""
    return "".join(one if _is_harmless(one) else ascii(one)[1:-1] for one in text)


def _is_harmless(character: str) -> bool:
    # The two joiners are part of ordinary writing in several scripts, and of emoji.
    return (
        character.isprintable() or character in "\n\t\u200c\u200d" or unicodedata.category(character) == "Zs"
    )
