"""One key for each player, however feeds spell the name."""

import unicodedata


def spelling(name: str) -> str:
    """A name without its case, accents and punctuation; "Surname, First" is turned round."""
    plain = unicodedata.normalize("NFKD", " ".join(reversed(name.split(",", 1)))).casefold()
    # The vowel signs of other scripts are marks too, and do tell names apart.
    letters = (
        c
        for c in plain
        if c.isalnum() or (c > "\u036f" and unicodedata.category(c) in ("Mn", "Mc"))
    )
    return "".join(letters) or name
