"""Find a text table's separator and decimal mark."""

import re
from itertools import pairwise

SEPARATORS = ";\t|, "  # by preference: commas and spaces also occur inside cells
COMMA_NUMBER = re.compile(r"[-+]?\d+(,\d+)?([eEdD][-+]?\d+)?")
DECIMAL_COMMA = re.compile(r"[-+−]?\d[\d.\s']*,\d+([eEdD][-+]?\d+)? ?%?")


def find_separator(sample: list[str], head: list[str], decimal: str | None) -> str:
    """Return the first of `SEPARATORS` that most lines of a `sample` of the data hold."""
    lines = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in sample]
    if decimal == "," or (decimal is None and _commas_are_decimal(lines, head)):
        lines = [re.sub(r"(?<![\d,])(\d+),(\d+)(?![\d,])", r"\1.\2", line) for line in lines]
    # With none of them there is one column, which the first leaves whole.
    return max(SEPARATORS, key=lambda mark: 2 * sum(mark in line for line in lines) > len(lines))


def find_decimal(rows: list[list[str]]) -> str:
    return "," if any(DECIMAL_COMMA.fullmatch(cell) for row in rows for cell in row) else "."


def _commas_are_decimal(sample: list[str], head: list[str]) -> bool:
    """Tell "1,5" as one number from "1,5" as two, where no other separator decides."""
    words = " ".join(sample).split()
    if not any("," in word for word in words) or not all(map(COMMA_NUMBER.fullmatch, words)):
        return False
    # Pairs of integers hold no spaces, no "-0", no leading zeros and no exponents.
    if len(words) > len(sample) or any(re.search(r"^-0,|,0\d|[eEdD]", word) for word in words):
        return True
    captions = [line for line in head if re.search(r"[^\W\deE]", line)]
    if all(int(a.split(",")[0]) < int(b.split(",")[0]) for a, b in pairwise(words)):
        return False
    if not captions:
        raise ValueError(
            f"{sample[0]!r} may be one number or two; pass --decimal , (one) or --decimal . (two)"
        )
    return "," not in captions[-1]
