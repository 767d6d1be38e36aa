"""Find a text table's separator and decimal mark."""

import csv
import re
from itertools import pairwise

SEPARATORS = ";\t|, "  # by preference: commas and spaces also occur inside cells
COMMA_NUMBER = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")


def find_separator(sample: list[str], head: list[str], decimal: str | None) -> str:
    """Judge by a `sample` of data lines, and by the file's `head` where that leaves doubt."""
    text = "\n".join(" ".join(filter(None, line.split(" "))) for line in sample)
    if decimal == "," or (decimal is None and _commas_are_decimal(text.split("\n"), head)):
        text = re.sub(r"(?<![\d,])(\d+),(\d+)(?![\d,])", r"\1.\2", text)
    # Quoted cells may hold anything, and ", " is one separator.
    text = re.sub(r" ?([;\t|,]) ?", r"\1", re.sub(r'"[^"\n]*"', "0", text))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(text.replace("'", ""), SEPARATORS).delimiter
    except csv.Error:  # one column, or rows of several lengths
        return max(SEPARATORS, key=lambda mark: text.count(mark) > len(sample) / 2)


def find_decimal(rows: list[list[str]]) -> str:
    """Judge by a sample of rows of equal width."""
    decimal = "."
    for column in zip(*rows, strict=True):
        marked = [cell for cell in column if "," in cell and COMMA_NUMBER.fullmatch(cell)]
        if not marked:
            continue
        decimal = ","
        # "1,020" among "980" could be either. Alone, it is at worst a change of units.
        grouped = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in marked)
        if grouped and any(re.fullmatch(r"[-+]?\d{3}", cell) for cell in column):
            raise ValueError(
                f"the comma in {marked[0]!r} may mark decimals or thousands; "
                "pass --decimal , or save the file without thousands separators"
            )
    return decimal


def _commas_are_decimal(sample: list[str], head: list[str]) -> bool:
    """Tell "1,5" as one number from "1,5" as two, where no other separator decides."""
    words = " ".join(sample).split()
    if not any("," in word for word in words) or not all(map(COMMA_NUMBER.fullmatch, words)):
        return False
    # Pairs of integers hold no spaces, no "-0", no leading zeros and no exponents.
    if len(words) > len(sample) or any(re.search(r"^-0,|,0\d|[eE]", word) for word in words):
        return True
    whole_parts = [int(word.split(",")[0]) for word in words]
    if all(a < b for a, b in pairwise(whole_parts)):
        return False
    captions = [line for line in head if re.search(r"[^\W\deE]", line)]
    if not captions:
        raise ValueError(
            f"{sample[0]!r} may be one number or two; pass --decimal , (one) or --decimal . (two)"
        )
    return "," not in captions[-1]
