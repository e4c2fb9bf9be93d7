"""Numbers and lists as a sentence words them, in plain text."""

from math import isfinite

from .._claims.wording import band, listed, number, percent, power_of_ten, span

__all__ = ["band", "decimals", "listed", "number", "percent", "power_of_ten", "span", "whole", "words"]

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"


def decimals(value: float, places: int = 3, sign: bool = False) -> str:
    """A value to so many decimal places, with a plus if ``sign`` is set. One that rounds to zero has no sign."""
    if not isfinite(value):
        return number(value)
    plus = "+" if sign and round(value, places) else ""
    return f"{value:{plus}z,.{places}f}".replace("-", "−")


def whole(value: float) -> str:
    """A count, or a typical count: 12,500."""
    return decimals(value, 0)


def words(count: int) -> str:
    """A whole number as prose has it: in words up to twelve."""
    return _WORDS.split()[count] if 0 <= count <= 12 else whole(count)
