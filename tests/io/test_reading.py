import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fnnfast

X = np.round(20 * np.sin(0.7 * np.arange(40)) + 0.25, 3)
Y = np.round(np.cos(0.7 * np.arange(40)), 3)
BODY = "".join(f"{i / 10},{x}\n" for i, x in enumerate(X))
CLEAN = "time,volts\n" + BODY
SINGLE = "".join(f"{x}\n" for x in X)
THREE = "time,volts,y\n" + "".join(f"{i},{X[i]},{Y[i]}\n" for i in range(40))
DATED = "date,volts\n" + "".join(f"2024-01-01 10:{i:02}:00,{x}\n" for i, x in enumerate(X))


def with_line(text, number, line):
    lines = text.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.replace("volts", "µV at 20 °C").encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned spaces": "".join("{:>8} {:>12}\n".format(*row.split(",")) for row in CLEAN.split()),
    "spaces round commas": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "decimal commas alone": "volts\n" + SINGLE.replace(".", ","),
    "quoted": "".join('"{}","{}"\n'.format(*row.split(",")) for row in CLEAN.split()),
    "title": 'Run 3, probe 5" deep\nrate,100\n\n' + CLEAN,
    "padded title": "Run 3,\n,\n" + CLEAN,
    "title and no header": "My recording of 3 May\n" + BODY,
    "title over one column": "My recording, day 2\nvolts\n" + SINGLE,
    "units": "time,volts\ns,mV\n" + BODY,
    "comments": "# made by numpy\n# time,volts\n" + BODY + "\n# end\n",
    "no header": BODY,
    "one column": SINGLE,
    "pandas index": ",0\n" + "".join(f"{i},{x}\n" for i, x in enumerate(X)),
    "empty rows at the end": CLEAN + "\n,\n \n\n",
    "empty row between samples": CLEAN.replace("\n0.5,", "\n\n0.5,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "unicode minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "dates": DATED,
    "fortran": "".join(f"{x:.6E}\n".replace("E", "D") for x in X),
    "per cent": "share\n" + SINGLE.replace("\n", "%\n"),
    "pandas header": "0,1,2\n" + "".join(f"{i},{x},7\n" for i, x in enumerate(X)),
    "numbers in titles": "Start: 2024-01-31 10:00\nRate: 64.0 Hz\nPM2.5\n" + SINGLE,
    "padded setting": "Rate,\n100,\n" + CLEAN,
    "flags": "".join(f"{x},{x > 0}\n" for x in X),
    "an event in the first row": "event,volts\nstart" + "".join(f",{x}\n" for x in X),
    "labels that grow": "".join(f"run {i},{x}\n" for i, x in enumerate(X)),
    "numbered columns": "site,1,2\n" + "".join(f"a,{x},7\n" for x in X),
    "unit under one name": "volts\nmV\n" + SINGLE,
    "word under the data": CLEAN + "end of file\n",
    "time last": "".join(f"{x},{i}\n" for i, x in enumerate(X)),
    "constant and text columns": "".join(f"7,rest,{x}\n" for x in X),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_files_as_people_save_them(read, form):
    np.testing.assert_allclose(read(SAME_AS_CLEAN[form]).samples[:, 0], X, strict=True)


@pytest.mark.parametrize("form", ["title", "padded title", "units", "comments", "utf-16", "quoted"])
def test_the_header_is_found(read, form):
    assert read(SAME_AS_CLEAN[form]).names == ("volts",)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 99),
    width=st.integers(1, 4),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    number=st.sampled_from(["{:.5f}", "{:.8e}", "{:+.6f}"]),
    header=st.booleans(),
)
def test_tables_round_trip(tmp_path_factory, seed, width, marks, number, header):
    values = np.random.default_rng(seed).normal(size=(60, width))
    rows = [[number.format(v).replace(".", marks[1]) for v in row] for row in values]
    rows = [[f"ch{i}" for i in range(width)]] * header + rows
    path = tmp_path_factory.mktemp("table") / "data.txt"
    path.write_text("\n".join(map(marks[0].join, rows)))
    np.testing.assert_allclose(fnnfast.read(path).samples, values, atol=1e-5)


def test_gzip_and_npy(read, tmp_path):
    np.testing.assert_allclose(
        read(gzip.compress(CLEAN.encode()), name="a.csv.gz").samples[:, 0], X
    )
    np.save(tmp_path / "a.npy", np.c_[np.arange(40), X])
    np.testing.assert_array_equal(fnnfast.read(tmp_path / "a.npy").samples[:, 0], X)


@pytest.mark.parametrize("name", ["volts (mV)", " VOLTS (mv) ", "volts", "2"])
def test_columns_match_loosely_or_by_position(read, name):
    recording = read(THREE.replace("volts", " volts (mV) "), "y", name)
    np.testing.assert_allclose(recording.samples, np.c_[Y, X])


def test_rows_as_channels(read):
    wide = ",".join(map(str, X)) + "\n" + ",".join(map(str, Y))
    np.testing.assert_allclose(read(wide, several=True, transpose=True).samples, np.c_[X, Y])
    with pytest.raises(ValueError, match=r"time runs down the rows.*--transpose"):
        read(wide)


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_that_may_be_for_thousands_needs_the_option(read, mark, other):
    text = f"a;859\nb;1{mark}004\n" + "a;859\nb;912\n" * 300
    with pytest.raises(ValueError, match=r"decimals or thousands.*--decimal"):
        read(text)
    assert read(text, decimal=mark).samples[1, 0] == 1.004
    assert read(text, decimal=other).samples[1, 0] == 1004


@pytest.mark.parametrize("cell", ["1,234.5", "1.234,5", "1\N{NO-BREAK SPACE}234,5"])
def test_plain_thousands(read, cell):
    values = read(f"a;{cell}\nb;987{cell[-2:]}\n" * 9).samples
    assert values[:2, 0].tolist() == [1234.5, 987.5]


PAIRS = "".join(f"{i / 10},{X[i]},{Y[i]}\n" for i in range(40))
LABVIEW = (
    "LabVIEW Measurement,\nWriter_Version,2\nSeparator,Tab\n***End_of_Header***,\n\n"
    "Channels,2,,\nSamples,40,40,\nDate,2024/01/31,2024/01/31,\nY_Unit_Label,Volts,Volts,\n"
    "X0,0.0E+0,0.0E+0,\nDelta_X,0.1,0.1,\n***End_of_Header***,,,\nX_Value,V_0,V_1,Comment\n"
)
HEADERS = {
    "V5": "'Elapsed time','MLII','V5'\n'seconds','mV','mV'\n" + PAIRS,
    "wind": "logger,CR1000,7,x\nt,rain,wind\nsec,mm,m/s\n,Tot,Avg\n" + PAIRS,
    "2": "x-axis,1,2\nsecond,Volt,Volt\n" + PAIRS,
    "V_1": (LABVIEW + PAIRS).replace(",", "\t"),
    "3": LABVIEW + "".join(f",{x},{y}\n" for x, y in zip(X, Y, strict=True)),
}


@pytest.mark.parametrize("name", HEADERS)
def test_a_name_is_found_in_any_header_row(read, name):
    np.testing.assert_allclose(read(HEADERS[name], name).samples[:, 0], Y)


def test_another_bracket_is_another_name(read):
    with pytest.raises(ValueError, match="has no column"):
        read("t,Accel (x),Gyro (y)\n" + PAIRS, "Accel (y)")


@pytest.mark.parametrize(
    ("above", "skip"), [("1495437325.0\n4.0\n", 2), ("0\n", 1), ("rate\nbpm\n", 2)]
)
def test_skip_settles_where_the_samples_start(read, above, skip):
    np.testing.assert_allclose(read(above + SINGLE, skip=skip).samples[:, 0], X)
    assert len(read("0\n" + SINGLE, skip=0).samples) == 41


def test_a_comma_that_may_separate_two_integers_needs_the_option(read):
    text = "0,25\n0,75\n0,5\n" * 9
    with pytest.raises(ValueError, match="one number or two"):
        read(text)
    assert read(text, decimal=",").samples[0, 0] == 0.25
    assert read(text, decimal=".").samples[0, 0] == 25
    assert read("site,count\n" + text).samples[0, 0] == 25


def test_a_gap_in_an_unused_column_is_harmless(read):
    np.testing.assert_allclose(read(with_line(THREE, 9, f"7,{X[7]},"), "volts").samples[:, 0], X)


GAPS = {
    "empty cell": (with_line(CLEAN, 12, "1.0,"), 10),
    "short row": (with_line(CLEAN, 12, "1.0"), 10),
    "empty row": (with_line(CLEAN, 12, ""), 10),
    "missing row": (CLEAN.replace(f"1.0,{X[10]}\n", ""), 10),
    "first cell": (with_line(CLEAN, 2, "0.0,"), 0),
    "last cell": (with_line(CLEAN, 41, "3.9,"), 39),
    "first cell after a date": (with_line(DATED, 2, "2024-01-01 10:00:00,"), 0),
    "NaN first": (with_line(SINGLE, 1, "NaN"), 0),
    "empty first": (with_line(SINGLE, 1, ""), 0),
    "empty first under a name": ("volts\n" + with_line(SINGLE, 1, '""'), 0),
    "empty line": (with_line(SINGLE, 7, ""), 6),
    **{word: (with_line(CLEAN, 12, f"1.0,{word}"), 10) for word in ("n/a", "NULL", "#DIV/0!")},
}


@pytest.mark.parametrize("form", GAPS)
def test_gaps_are_nan(read, form):
    content, gap = GAPS[form]
    np.testing.assert_allclose(
        read(content).samples[:, 0], np.where(np.arange(40) == gap, np.nan, X)
    )


@pytest.mark.parametrize(("cell", "code"), [("-99.990", "-99.99"), ("-1", "-1"), ("bad", "bad")])
@pytest.mark.parametrize("row", [0, 10])
def test_missing_codes_are_declared(read, cell, code, row):
    values = read("volts\n" + with_line(SINGLE, row + 1, cell), missing=["0", code]).samples[:, 0]
    np.testing.assert_allclose(values, np.where(np.arange(40) == row, np.nan, X))


def test_a_missing_code_does_not_touch_the_clock(read):
    np.testing.assert_allclose(read(CLEAN, missing=["0", "1"]).samples[:, 0], X)


FAULTS = [
    (with_line(CLEAN, 12, "1.0,oops"), "row 12 has 'oops'"),
    (with_line(CLEAN, 12, "1.0,inf"), "row 12 has 'inf'"),
    (with_line(CLEAN, 12, "1.0,12%"), "row 12 has '12%'"),
    (with_line(CLEAN, 12, "1.0,2,5"), "row 12 does not have 2 cells"),
    (with_line(CLEAN, 13, "1.1,2,5,6"), "row 13 does not have 2 cells"),
    (with_line(CLEAN, 2, "0.0,2,5,6"), "row 2 does not have 2 cells"),
    (with_line(CLEAN, 2, "0.0,oops"), "row 2 has 'oops'"),
    (with_line(SINGLE, 2, "oops"), "row 2 has 'oops'"),
    ("volts\n" + with_line(SINGLE, 1, "oops"), "row 2, 'oops', may be part of the header"),
    (with_line(CLEAN, 2, "oops,0.25"), "row 2, 'oops, 0.25', may be part of the header"),
    ("Title\n\n" + with_line(CLEAN, 12, "1.0,oops"), "row 14 has 'oops'"),
    (with_line(CLEAN, 12, "1.0").replace(",", " "), "row 12 does not have 2 cells"),
    (DATED + "Mean,0.3\n", "'Mean' in row 42"),
    (CLEAN + ",31.5\n", "nothing in row 42"),
    (f"{SINGLE}{X.sum():.3f}\n", "row 41 sums up"),
    ("".join(f"rest,{x}\n" for x in X) + "Mean,0.3\n", "row 41 sums up"),
    ("1495437325.0\n4.0\n" + SINGLE, "row 1 lies far outside .* --skip"),
    ("0,1\n" + BODY, "may be a header or a sample"),
    ("0\n" + SINGLE, "may be a header or a sample"),
    (with_line(with_line(THREE, 5, '3,1,"'), 9, '7,1,"'), "row 5 opens a quote"),
    ("1\n(2)\n(3)\n4\n(5)\n" * 9, r"row 2 has '\(2\)'"),
    (with_line(THREE, 2, '0,"two\nlines",1'), "row 2 opens a quote"),
    (THREE, "--column from the columns volts, y$"),
    ("time\n" + "\n".join(map(str, range(40))), "no column looks like a signal"),
    ("time\n" + SINGLE, "choose with --column from time"),
    ("", "no numbers"),
    ("time,volts\n", "no numbers"),
    (b"PK\x03\x04\x14\x00\x00\x00\x08\x81\x8d" * 9, "not a text file"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_faults_are_located(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 120), st.integers(0, 30), st.text('01.,;-e \t"#x\n', max_size=12))
def test_damage_gives_numbers_or_a_plain_error(tmp_path_factory, start, length, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(CLEAN[:start] + noise + CLEAN[start + length : 150])
    with contextlib.suppress(ValueError):
        assert not np.isinf(fnnfast.read(path, ["2"]).samples).any()


def test_bad_column_choices(read):
    with pytest.raises(ValueError, match="no column 'amps'; its columns are time, volts, y"):
        read(THREE, "amps")
    with pytest.raises(ValueError, match=r"several columns .* 2 \(volts\) or 3"):
        read(THREE.replace(",y", ",volts"), "volts")
    with pytest.raises(ValueError, match="twice"):
        read(THREE, "volts", "2")


def test_damaged_binary_files(read, tmp_path):
    with pytest.raises(ValueError, match="gzip"):
        read(gzip.compress(CLEAN.encode())[:-20], name="a.csv.gz")
    with pytest.raises(ValueError, match=r"not a \.npy file"):
        read(CLEAN, name="a.npy")
    np.save(tmp_path / "b.npy", np.array([{}], dtype=object))
    with pytest.raises(ValueError, match=r"not a \.npy file of numbers"):
        fnnfast.read(tmp_path / "b.npy")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mouse", {}),
        ("accelerometer_subject1", {"skiprows": 1, "delimiter": ","}),
        ("dwelling_worm1_2", {}),
        ("pendulum_test", {"delimiter": ",", "unpack": True}),
    ],
)
def test_real_recordings(data_dir, name, options):
    path = data_dir / f"{name}.csv.gz"
    expected = np.loadtxt(path, ndmin=2, **options)
    recording = fnnfast.read(path, transpose="unpack" in options)
    np.testing.assert_allclose(recording.samples, expected, rtol=1e-12)


def test_python_takes_the_commands_options_as_keywords(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        "a,b\n" + "".join(f"{x},{y}\n" for x, y in zip([*X[:-1], -999], Y, strict=True))
    )
    with pytest.raises(ValueError, match=r"column a of the series has -999.* with missing=$"):
        fnnfast.read(path)
    recording = fnnfast.read(str(path), missing=-999, rate=250)
    assert str(recording) == "40 samples of column a, b, 0.004 s apart, 1 missing"
    for columns in ("b", ["B"], 2):
        np.testing.assert_array_equal(fnnfast.read(path, columns), Y)
    for options in ({"rate": 0}, {"skip": -1}, {"decimal": ";"}, {"columns": 0}, {"header": 1}):
        with pytest.raises((TypeError, ValueError), match=next(iter(options))):
            fnnfast.read(path, **options)
