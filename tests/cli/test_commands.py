import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import fnnfast
from fnnfast.cli import main
from fnnfast.cli.arguments import METHODS
from fnnfast.plots import figures


@pytest.fixture(scope="module")
def lorenz():
    return fnnfast.datasets.lorenz(1000)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, lorenz):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(lorenz.states, columns=["x", "y", "z"]).rename_axis("time")
    table.to_csv("states.csv")
    table[["x"]].to_csv("x.csv")


@pytest.fixture
def succeed(capsys):
    def run(command):
        status = main(command.split())
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def fail(capsys):
    def run(command):
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        assert main(command.split()) == 1
        assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith("fnnfast: error: ")
        return line

    return run


def is_a_picture(path):
    return matplotlib.image.imread(path)[..., :3].std() > 0.03


@pytest.mark.filterwarnings("ignore:nothing unfolded")
def test_embed_writes_what_the_estimator_returns(succeed, lorenz):
    printed = succeed("embed x.csv -o z.csv --steps 20 --horizon 3 --plot z.png")
    model = fnnfast.FNNEmbedding(n_steps=20, random_state=0)
    expected = model.fit_transform(lorenz.observed)
    written = pd.read_csv("z.csv", index_col="sample")
    np.testing.assert_allclose(written, expected, atol=1e-3)
    assert list(written.index) == list(range(model.offset_, 1000))
    assert re.search(rf"verdict: +nonlinear.*window: +{model.window_} ", printed, re.S)
    assert re.search(rf"active units: +{model.n_active_} .*forecast skill: +0\.\d", printed, re.S)
    assert is_a_picture("z.png")


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_repeats_every_method(succeed, method):
    steps = "--steps 5" if method in ("fnn", "mlp", "lstm") else ""
    succeed(f"embed states.csv -c X -c z --method {method} {steps} -o a.npy --save-model m")
    succeed("embed states.csv -c z -c x --model m -o b.csv.gz")
    np.testing.assert_allclose(pd.read_csv("b.csv.gz", index_col=0), np.load("a.npy"), atol=1e-5)


def test_noise_cannot_be_forecast_though_the_window_spans_the_horizon(succeed):
    np.save("noise.npy", np.random.default_rng(0).normal(size=1000))
    printed = succeed("embed noise.npy --method etd -o z.npy --plot z.png")
    assert float(re.search(r"skill: +(\S+)", printed)[1]) < 0.05


def test_the_skill_is_held_out(succeed):
    # Nothing can forecast more than 0.9 ** 20 = 0.12 of this variance.
    np.save("red.npy", lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=300)))
    printed = succeed("embed red.npy -o z.npy --horizon 10")
    assert float(re.search(r"skill: +(\S+)", printed)[1]) < 0.2


def test_a_saved_model_reports_on_the_new_file(succeed, monkeypatch):
    drawn = []
    monkeypatch.setattr(figures, "save", lambda figure, _: drawn.append(figure))
    np.save("noise.npy", np.random.default_rng(0).normal(size=1000))
    assert "active units" in succeed("embed x.csv --method etd -o z.npy --save-model m")
    printed = succeed("embed noise.npy --model m -o z.npy --plot z.png")
    assert re.search(r"verdict: +noise.*delay: +1 .*dimension: +none", printed, re.S)
    assert "active units" not in printed

    series, bars, _ = drawn[0].axes
    variances = np.load("z.npy").var(axis=0)
    np.testing.assert_allclose([b.get_height() for b in bars.patches], variances / variances.sum())
    assert series.get_xlim()[1] >= 999


def test_noise_gets_no_dimension(succeed):
    np.save("walk.npy", np.random.default_rng(0).normal(size=2000).cumsum())
    assert re.search(r"dimension: +none", succeed("dimension walk.npy"))


def test_outputs_keep_dates_and_gaps(succeed, lorenz):
    dates = pd.date_range("2024-01-01", periods=1000, freq="h").strftime("%d/%m/%Y %H:%M")
    table = pd.DataFrame({"=when": dates, "x": lorenz.observed.ravel()}).drop(range(400, 450))
    table[::-1].to_csv("dated.csv", index=False)
    printed = succeed("embed dated.csv --method delay --units 2 --delay 5 -o z.csv --plot z.png")
    assert "3600 s apart, 50 missing" in printed
    written = pd.read_csv("z.csv", index_col="sample")
    assert written["'=when"].tolist() == table["=when"][5:].tolist()
    assert written.index[written["z1"].isna()].tolist() == list(range(450, 455))
    assert written.corrwith(table["x"], numeric_only=True).max() > 1 - 1e-9
    assert re.search(r"rows: +995", succeed("compare dated.csv z.csv"))


def test_a_rate_gives_seconds(succeed):
    np.save("x.npy", pd.read_csv("x.csv")["x"])
    assert "(0.05 s)" in succeed("dimension x.npy --rate 100 --delay 5")
    succeed("embed x.npy --rate 100 --method etd -o z.csv")
    written = pd.read_csv("z.csv")
    np.testing.assert_allclose(written["time (s)"], written["sample"] / 100)


def test_a_code_for_missing_samples_is_named(succeed, fail):
    Path("coded.csv").write_text(re.sub(r"\n100,.*", "\n100,-999", Path("x.csv").read_text()))
    assert re.search("-999.*--missing", fail("dimension coded.csv"))
    assert "1 missing" in succeed("dimension coded.csv --missing -999")


def test_a_closed_pipe_is_silent_and_the_output_is_written(monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert main(["embed", "x.csv", "--method", "etd", "-o", "z.npy"]) == 0
    assert Path("z.npy").exists()
    assert not capsys.readouterr().err


def test_one_unit_can_be_drawn(succeed):
    succeed("embed x.csv --method etd --units 1 -o z.npy --plot z.png")
    assert is_a_picture("z.png")


def test_dimension(succeed, lorenz):
    printed = succeed("dimension x.csv --delay 4 --threshold 0.05 --plot curves.png")
    expected = fnnfast.estimate_dimension(lorenz.observed, 4, threshold=0.05)
    assert re.search(
        rf"delay: +{expected.delay} .*dimension: +{expected.dimension}\n", printed, re.S
    )
    assert printed.count("% false") == 10
    assert is_a_picture("curves.png")


def test_compare_aligns_rows(succeed, fail, lorenz):
    moved = 3 * lorenz.states[50:200] + 1
    index = pd.RangeIndex(50, 200, name="sample")
    pd.DataFrame(moved, index, ["z1", "z2", "z3"]).to_csv("z.csv")
    np.save("z.npy", moved)
    for arguments in ("z.csv", "z.npy --offset 50"):
        assert re.search(r"proc +1\.000", succeed(f"compare states.csv {arguments}"))
    assert "--offset" in fail("compare states.csv z.npy")
    assert "samples 900 to 1049" in fail("compare states.csv z.npy --offset 900")


def test_demo(succeed):
    printed = succeed("demo --samples 400 --steps 20")
    assert len(re.findall(r"^  [a-z]+ +-?\d\.\d{3}", printed, re.M)) == 7
    assert is_a_picture("fnnfast-demo.png")


def test_info(succeed):
    printed = succeed("info")
    assert fnnfast.backend_info()["instruction_set"] in printed
    assert fnnfast.__version__ in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x.csv -o x.csv", "overwrite the input"),
        ("x.csv -o ./sub/../x.csv", "overwrite the input"),
        ("x.csv -o link.csv", "overwrite the input"),
        ("x.csv -o z.csv --save-model x.csv", "overwrite the input"),
        ("x.csv -o states.csv --model states.csv", "overwrite the input"),
        ("x.csv -o z.csv --save-model z.csv", "overwrite the file of --output"),
        ("x.csv -o z.xlsx", "must end in .csv"),
        ("x.csv -o z.csv --plot z", "must end in .png"),
        ("x.csv -o missing/z.csv", "no folder"),
        ("x.csv -o z.csv --save-model sub", "is a folder"),
        ("missing.csv -o z.csv", "missing.csv: No such file"),
        ("states.csv -o z.csv", "columns x, y, z"),
        ("x.csv -o z.csv --method etd --steps 5", "--steps does not apply"),
        ("x.csv -o z.csv --model m --units 3", "--units does not apply"),
        ("x.csv -o z.csv --model states.csv", "states.csv"),
    ],
)
def test_embed_refuses_before_fitting(fail, monkeypatch, arguments, message):
    Path("sub").mkdir()
    Path("link.csv").symlink_to("x.csv")
    monkeypatch.setattr(fnnfast.FNNEmbedding, "fit", lambda *_: pytest.fail("began to fit"))
    assert message in fail(f"embed {arguments}")


def test_a_short_file_is_one_line(fail):
    Path("short.csv").write_text("1\n3\n2\n")
    assert "3 samples" in fail("embed short.csv -o z.csv --method etd")


def test_a_failed_write_keeps_the_old_output(fail, monkeypatch):
    def fill_the_disk(table, path, *_, **__):
        path.write_text("half")
        raise OSError("disk full")

    Path("z.csv").write_text("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    assert "disk full" in fail("embed x.csv --method etd -o z.csv")


def test_a_warning_is_one_line(capsys):
    Path("timed.csv").write_text(Path("x.csv").read_text().replace("time", "seconds"))
    assert main(["dimension", "timed.csv", "--rate", "2"]) == 0
    assert re.fullmatch(r"fnnfast: warning: the rate of 2 replaces .*\n", capsys.readouterr().err)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fnnfast", "embed", "--help"]
    root = Path(fnnfast.__file__).parents[1]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=root)
    assert "--save-model" in result.stdout
    assert not re.search(r"\| +(torch|numpy|pandas|sklearn|matplotlib)$", result.stderr, re.M)


def test_every_command_says_at_least_for_a_large_attractor(succeed):
    np.save("wide.npy", fnnfast.datasets.mackey_glass(10_000, delay=100).observed)
    bound = fnnfast.intrinsic_dimension(np.load("wide.npy")).dimension
    assert 4 < bound < 5.5  # Rounding picks the orbit, and orbits give 4.3 to 5.0.
    words = f"at least about {round(bound)}"
    for command in ("embed wide.npy -o z.npy --steps 5", "dimension wide.npy --plot d.png"):
        assert re.findall(r"^dimension: +([\w ]+)", succeed(command), re.M) == [words]
    assert f"dimension {words}" in succeed("analyze wide.npy -o report --steps 5")
    assert f"<dd>{words}" in Path("report/wide.html").read_text()
    row = pd.read_csv("report/summary.csv").iloc[0]
    assert row[["dimension", "dimension_min"]].isna().all()
    assert row["is_lower_bound"]
    assert row["intrinsic_dimension"] == pytest.approx(bound, abs=0.05)


def test_the_skill_is_held_out_under_a_wandering_baseline(succeed, monkeypatch):
    t = np.arange(4000)
    np.save("heart.npy", np.exp(8 * np.cos(t / 8) - 8) + 0.6 * np.sin(t / 130))
    fitted, fit = [], fnnfast.FNNEmbedding.fit
    monkeypatch.setattr(
        fnnfast.FNNEmbedding, "fit", lambda m, x: fitted.append(len(x)) or fit(m, x)
    )
    succeed("embed heart.npy -o z.npy --steps 5 --save-model m")
    succeed("embed heart.npy -o z.npy --model m")
    assert fnnfast.load("m").baseline_removed_
    assert fitted == [4000, 1999, 1999]


def test_the_window_is_given_in_samples_and_taps(succeed):
    printed = succeed("embed x.csv -o z.npy --steps 5 --window 50 --save-model m")
    assert f"{fnnfast.load('m').window_} samples, in 50 taps" in printed


def test_a_field_goes_through_the_commands(succeed):
    np.save("field.npy", fnnfast.datasets.kuramoto_sivashinsky(4000, sites=512).states)
    printed = succeed("embed field.npy --all-columns -o z.npy --steps 20 --horizon 2 --plot z.png")
    assert re.search(r"active units.*skill: +0\.\d", printed, re.S)
    assert "(512 in all)" in printed
    assert is_a_picture("z.png")
    assert "at least about" in succeed("dimension field.npy --all-columns")
