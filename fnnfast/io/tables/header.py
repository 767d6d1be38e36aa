"""Tell a table's titles and header from its data."""

import re
from collections.abc import Iterable

from fnnfast.io.tables.numbers import NUMBER, is_gap
from fnnfast.io.tables.table import UNIT, Options, bare, plain

Row = list[str]

MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME = re.compile(rf"['\[]*\d+[-/:.]\d|(\d+[- ])?{MONTH}[- ]\d", re.I)
MAX_PARTIAL = 3  # rows with some numbers, like "100,,", that may stand above the header


def rows_above_data(rows: Iterable[Row], typical: list[Row], options: Options) -> list[Row]:
    """Return the rows before the first sample, given `typical` rows of the data.

    Rows that `--skip` leaves out are not among `rows`.
    """
    columns = list(zip(*typical, strict=True))
    numeric = [i for i, cells in enumerate(columns) if _holds_numbers(cells, options)]
    if not numeric:
        raise ValueError(f"has no column of plain numbers; a typical row holds {typical[-1]}")
    # A word cannot start a row of data if numbers or times do, as "rate, 100" would.
    is_led = 0 in numeric or 2 * sum(bool(TIME.match(cell)) for cell in columns[0]) > len(typical)
    telling = {*numeric, 0} if is_led else numeric

    def is_caption(row: Row) -> bool:
        if not any(row):
            return len(columns) > 1  # in a single column it is an empty cell
        if len(row) <= numeric[-1] or (is_led and _is_word(row[0], options)):
            return True
        cells = [row[i] for i in telling]
        has_sample = any(cell[:1].isdigit() or NUMBER.fullmatch(cell) for cell in cells)
        return not has_sample and not all(is_gap(cell, options.missing) for cell in cells)

    above: list[Row] = []
    n_partial = 0
    for row in rows:
        if not any(map(any, above)) and options.skip is None and _is_numbering(row, typical):
            return [*above, row]
        is_cut_short = above and 1 < len(row) < len(above[-1]) == len(columns)
        if is_cut_short and row[0] and not _is_word(row[0], options):
            break
        is_setting = not any(columns[0]) and any(row[:1])  # as LabVIEW's, over an empty column
        if not (is_caption(row) or is_setting) and any(map(NUMBER.fullmatch, row)):
            n_partial += 1
            if n_partial > MAX_PARTIAL or all(NUMBER.fullmatch(row[i]) for i in numeric):
                break
        above.append(row)
    # Gaps at the top are samples too.
    while above and not is_caption(above[-1]):
        above.pop()
    if options.skip is None and len(above) > 1:
        _check_last_row(above, len(columns), options)
    return above


def header_rows(above: list[Row], typical: list[Row], *, spaced: bool) -> list[Row]:
    """Return those rows above the data whose cells line up with its columns."""
    width = len(typical[0])
    filled = max(i + 1 for row in typical for i, cell in enumerate(row) if cell)
    headers = []
    for row in filter(any, above):
        names = [row[0].lstrip("#%/ "), *row[1:]]  # numpy.savetxt writes "# t x"
        if len(names) > width and not names[0]:
            names = names[1:]
        names = [name.strip("' ") if name.startswith("'") else name for name in names]
        lines_up = len(names) == width if spaced else len(names) >= filled
        if lines_up and (any(names[1:width]) or filled == 1):
            headers.append((names + [""] * width)[:width])
    return headers


def _is_word(cell: str, options: Options) -> bool:
    """Say whether a cell is neither a number, nor a time, nor a gap."""
    return not (TIME.match(cell) or NUMBER.fullmatch(cell) or is_gap(cell, options.missing))


def _holds_numbers(cells: tuple[str, ...], options: Options) -> bool:
    filled = [cell for cell in cells if not is_gap(cell, options.missing)]
    return 3 * sum(bool(NUMBER.fullmatch(cell)) for cell in filled) > len(filled)


def _is_numbering(row: Row, typical: list[Row]) -> bool:
    """Recognise a header that numbers its columns: "site, 1, 2", or pandas's "0, 1, 2"."""
    if len(row) > 2 and row[0].isalpha() and row[1:] == [str(i) for i in range(1, len(row))]:
        return True
    numbers = row if row[:1] != [""] else row[1:]
    if not numbers or numbers != [str(i) for i in range(len(numbers))]:
        return False
    if len(row) > 2 or not row[0]:
        return True
    if len(row) == 1 and all(cells[0].lstrip("-").isdigit() for cells in typical):
        return False
    raise ValueError(
        f"its first row, {','.join(row)!r}, may be a header or a sample; "
        "pass --skip 1 (a header) or --skip 0 (a sample)"
    )


def _check_last_row(above: list[Row], width: int, options: Options) -> None:
    """Refuse a row under the names that may as well be a spoilt first sample."""
    names, last = above[-2:]
    if len(names) != width or len(last) != width or not all(names) or names[0][0] in "#%/":
        return
    if width > 1:
        in_doubt = any(map(NUMBER.fullmatch, last)) and not any(map(NUMBER.fullmatch, names))
    else:
        is_named = {plain(last[0]), bare(last[0])} & set(map(plain, options.column))
        in_doubt = not (" " in bare(names[0]) or UNIT.fullmatch(last[0]) or is_named)
    if in_doubt:
        raise ValueError(
            f"row {len(above)}, {', '.join(last)[:60]!r}, may be part of the header or a sample; "
            f"pass --skip {len(above)} (the header) or --missing with its word (a sample)"
        )
