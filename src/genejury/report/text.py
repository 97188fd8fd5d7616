"""Users' names, made fit to show."""

import unicodedata


def shortened(name: object, most: int = 200) -> str:
    """One line of at most `most` characters. Names often differ at the end, so that is kept."""
    text = str(name)
    if len(text) > most:
        tail = most // 3
        text = f"{text[: most - tail - 1]}…{text[-tail:]}"
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def ems(text: str) -> float:
    """About how wide `text` is, in font sizes; it errs on the wide side."""
    return sum(map(_em, text))


def fitted(name: object, width: float) -> str:
    """`name`, shortened to `width` font sizes."""
    most = min(len(str(name)), int(3 * width))
    while most > 3 and ems(shortened(name, most)) > width:
        most -= 1
    return shortened(name, max(most, 3))


def _em(character: str) -> float:
    if character in "MWmw@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " .,:;'|!()-/fijlrtI":
        return 0.37
    return 0.72 if character.isupper() else 0.62
