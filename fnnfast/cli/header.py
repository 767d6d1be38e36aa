"""Tell a table's header and titles from its data."""

import re
from collections.abc import Iterable

Row = list[str]

NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
GAP = re.compile(r"[-+]?(nan|inf)|#?n/?a|null|none|\?|#[a-z/0]+[!?]", re.IGNORECASE)
UNIT = re.compile(r"[(\[].*[)\]]|-|[m\u03bcun]?[sV]|secs?|seconds|min|h", re.IGNORECASE)


def find_header(rows: Iterable[Row], typical: list[Row]) -> tuple[list[str], int]:
    """Return the column names ("" if absent) and the index of the first row of data.

    `typical` holds rows of equal width that are known to be data.
    """
    columns = list(zip(*typical, strict=True))
    numeric = [i for i, cells in enumerate(columns) if _mostly(NUMBER, cells)]
    numeric = numeric or [i for i, cells in enumerate(columns) if any(map(NUMBER.fullmatch, cells))]
    if not numeric:
        raise ValueError(f"has no column of plain numbers; a typical row holds {typical[-1]}")
    # Keeps "rate, 100" from passing for a row that starts with a date.
    dated = _mostly(re.compile(r".*\d.*"), columns[0])

    above: list[Row] = []
    for row in rows:
        if (
            len(row) > numeric[-1]
            and all(NUMBER.fullmatch(row[i]) for i in numeric)
            and (not dated or re.search(r"\d", row[0]))
            and not (len(row) > 2 and not above and row == [*map(str, range(len(row)))])
        ):
            break
        above.append(row)

    # Rows with gaps at the top are data too, and must be reported, not dropped.
    start = len(above)
    for i in reversed(range(len(above))):
        if _is_faulty_data(above[i], numeric, is_first=i == 0):
            start = i
        elif any(above[i]):
            break
    return _names(above[:start], numeric, len(columns)), start


def _mostly(pattern: re.Pattern[str], cells: tuple[str, ...]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)


def _is_faulty_data(row: Row, numeric: list[int], *, is_first: bool) -> bool:
    cells = [row[i] for i in numeric if i < len(row) and row[i]]
    usable = [bool(NUMBER.fullmatch(cell) or GAP.fullmatch(cell)) for cell in cells]
    # Channels may be named by numbers, as in "time, 1, 2" and pandas's ", 0, 1".
    numbered = all(cell.isdigit() for cell in row[1:]) and len(set(row)) == len(row) > 1
    if numbered and is_first and (row[0] == "0" or not NUMBER.fullmatch(row[0])):
        return False
    if cells and all(usable):
        return True
    starts_with_date = not is_first and len(row) > 1 and row[0][:1].isdigit()
    return len(row) > numeric[-1] and (starts_with_date or any(map(NUMBER.fullmatch, cells)))


def _names(above: list[Row], numeric: list[int], width: int) -> list[str]:
    """Take the last row that names every column, passing over a row of units."""
    candidates = []
    for row in filter(any, above):
        names = [row[0].lstrip("#% "), *row[1:]]  # numpy.savetxt writes "# t x"
        if len(names) > width and not names[0]:
            names = names[1:]
        names += [""] * (width - len(names))
        if not any(names[width:]) and all(names[i] for i in numeric if i or width == 1):
            candidates.append(names[:width])
    if len(candidates) > 1 and any(map(UNIT.fullmatch, candidates[-1])):
        plain = [name for name in candidates[-1] if not UNIT.fullmatch(name)]
        if all(len(name) < 6 for name in plain):
            candidates.pop()
    return candidates[-1] if candidates else [""] * width
