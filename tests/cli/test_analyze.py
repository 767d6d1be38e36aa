import json
import os
import re
import sys
from collections import Counter
from functools import partial
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import fnnfast
from fnnfast.cli import main
from fnnfast.report import analysis
from fnnfast.report.background import in_background
from fnnfast.report.charts import extremes
from fnnfast.report.excerpts import excerpt, fullest_stretch
from fnnfast.series import scale
from fnnfast.series.noise import verdict
from fnnfast.series.recording import Recording

NAME = '=cmd|"</script><img src=x onerror=alert(1)>{{7*7}}'
NOISE = np.random.default_rng(0).normal(size=400)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        source = Path(path).read_text()
        self.feed(source)
        self.charts = json.loads(re.search(r'id="charts".*?>(.*?)</script>', source)[1])

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.text += data


def analyze(folder, *arguments):
    status = main(["analyze", *map(str, arguments), "-o", str(folder), "--steps", "10"])
    return status, pd.read_csv(folder / "summary.csv")


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    files = [folder / name for name in ("b/x.csv", "bad.csv", "a/x.csv", "none.csv", "few.npy")]
    (folder / "a").mkdir()
    (folder / "b").mkdir()
    dates = pd.date_range("2024-01-01", periods=2000, freq="h", name="when")
    table = pd.DataFrame(fnnfast.datasets.lorenz(2000).states[:, :2], dates, [NAME, "y"])
    table.drop(dates[900:950]).to_csv(files[0])
    files[1].write_text("1\n2\n=<b>\n1\n3\n")
    np.savetxt(files[2], NOISE)
    np.save(files[4], NOISE[:12])
    return folder, files, *analyze(folder, *files)


def test_every_file_has_a_row_in_order_and_bad_ones_stop_nothing(batch):
    folder, files, status, summary = batch
    assert status == 1
    assert summary["file"].tolist() == list(map(str, files))
    assert summary["verdict"].fillna("").tolist() == ["nonlinear", "", "noise", "", "undecided"]
    assert summary["error"].isna().tolist() == [True, False, True, False, True]
    assert "row 3 has '=<b>'" in summary["error"][1]
    assert sorted(summary["page"].dropna()) == sorted(p.name for p in folder.glob("*.html"))
    assert summary["page"].nunique() == 3


def test_results_are_the_librarys_in_seconds(batch):
    row, x = batch[3].iloc[0], fnnfast.datasets.lorenz(2000).states[:, :2].copy()
    x[900:950] = np.nan
    assert row["lyapunov"] == pytest.approx(fnnfast.dynamics.lyapunov(x).exponent / 3600, rel=1e-3)
    forecast = fnnfast.dynamics.forecast(x, round(row["forecast_horizon"] / 3600))
    assert row["forecast_skill"] == pytest.approx(forecast.skill[-1], abs=1e-3)
    assert row["dimension_min"] <= row["dimension"] <= row["dimension_max"]
    assert row[["time_unit", "missing", "start"]].tolist() == ["s", 50, "2024-01-01 00:00:00"]


def test_noise_gets_no_measure_of_an_attractor(batch):
    folder, _, _, summary = batch
    assert summary.loc[[2, 4], ["dimension", "lyapunov", "determinism"]].isna().all(axis=None)
    assert summary["forecast_skill"][2] < 0.1
    assert "Cannot be told from noise" in Page(folder / summary["page"][2]).text
    assert "no forecast" in summary["notes"][4]


def test_the_page_is_whole_and_names_stay_text(batch):
    folder, _, _, summary = batch
    page = Page(folder / summary["page"][0])
    assert NAME in page.text
    assert summary["columns"][0] == f"'{NAME}, y"
    assert [tag for tag, _ in page.tags].count("script") == 3
    assert not any({"src", "href", "onerror"} & set(attributes) for _, attributes in page.tags)
    assert "<" not in json.dumps(page.charts)

    places = {attributes.get("id") for tag, attributes in page.tags if tag == "div"} - {None}
    assert places == set(page.charts) >= {"attractor", "skill", "recurrence", "cross-map"}
    line = page.charts["series"]["data"][0]
    assert line["x"][-1].startswith("2024-03-24T07:00")
    assert [i for i, y in enumerate(line["y"]) if y is None] == list(range(900, 950))


def test_a_long_series_is_drawn_with_its_peaks_and_gaps():
    x = np.random.default_rng(0).normal(size=100_003)
    x[[5, 70_001]], x[20_000:21_000] = [-9, 9], np.nan
    shown = extremes(x, 1000)
    assert {0, 5, 70_001, 100_002} <= set(shown)
    assert len(shown) < 1010
    assert np.isnan(x[shown]).any()


def test_a_finely_sampled_series_is_forecast_a_cycle_ahead(tmp_path):
    np.save(
        tmp_path / "x.npy",
        np.sin(2 * np.pi * np.arange(5000) / 200.3) + np.resize(NOISE, 5000) / 50,
    )
    row = analyze(tmp_path, tmp_path / "x.npy", "--rate", 100)[1].iloc[0]
    assert row[["cycle", "forecast_horizon"]].tolist() == pytest.approx([2, 2], rel=0.03)
    assert row["forecast_skill"] > 0.99
    ahead = Page(tmp_path / "x.html").charts["skill"]["data"][0]["x"]
    assert ahead[-1] == pytest.approx(row["forecast_horizon"])


def test_an_excerpt_is_averaged_and_avoids_gaps():
    x = np.arange(1000.0)
    x[100:300] = np.nan
    whole = Recording(x, dt=0.5)
    part = excerpt(whole, fullest_stretch(whole, 400), 2)
    np.testing.assert_array_equal(part.samples[:, 0], np.arange(300.5, 700, 2))
    assert (part.dt, part.cycle) == (1, whole.cycle / 2)


def test_no_input_is_overwritten(tmp_path, capsys):
    for name in ("x.html", "summary.csv"):
        np.savetxt(tmp_path / name, NOISE[:12])
    before = (tmp_path / "x.html").read_text()
    assert main(["analyze", str(tmp_path / "summary.csv"), "-o", str(tmp_path)]) == 1
    assert "overwrite the input" in capsys.readouterr().err
    assert (tmp_path / "summary.csv").read_text() == before
    assert analyze(tmp_path, tmp_path / "x.html")[1]["page"][0] == "x-2.html"
    assert (tmp_path / "x.html").read_text() == before


@pytest.mark.skipif(torch.cuda.is_available(), reason="a process that has a GPU is not forked")
def test_forked_fits_give_the_same_results():
    x = fnnfast.datasets.lorenz(1000).observed
    jobs = [partial(variances, x, seed) for seed in (0, 1)]
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        expected = [job() for job in jobs]
        with in_background([*jobs, os.getpid], allowed=True) as results:
            *found, process = results
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    np.testing.assert_allclose(found, expected, rtol=0.01)
    assert (process != os.getpid()) == (sys.platform == "linux")


def variances(x, seed):
    return fnnfast.FNNEmbedding(1, n_steps=3, random_state=seed).fit(x).variances_


def test_processes_give_the_same_rows(batch, tmp_path):
    _, files, _, summary = batch
    status, parallel = analyze(tmp_path, *files[3:], "--jobs", 2)
    assert status == 1
    columns = ["file", "verdict", "notes", "error"]
    pd.testing.assert_frame_equal(parallel[columns], summary[columns][3:].reset_index(drop=True))


def test_python_gives_what_the_command_gives(batch, tmp_path):
    folder, files, _, summary = batch
    report = fnnfast.analyze(fnnfast.read(files[0]), steps=10)
    report.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text() == (folder / summary["page"][0]).read_text()
    row, numbers = report.to_frame(), summary.select_dtypes("number").columns
    assert list(row) == list(summary)
    np.testing.assert_allclose(row[numbers].astype(float), summary[numbers][:1], rtol=1e-5)
    with pytest.raises(ValueError, match=r"must end in \.html"):
        report.save(files[0])


@pytest.mark.parametrize(
    ("x", "conclusion"),
    [
        (np.split(fnnfast.datasets.lorenz(3000).observed, 3), "chaos"),
        (np.sin(np.arange(1000) / 5), "cycle"),
        (NOISE, "noise"),
        (NOISE[:40], "undecided"),
    ],
)
def test_a_report_concludes(x, conclusion, tmp_path):
    report = fnnfast.analyze(fnnfast.Recording(x, dt=4, unit="ms"), steps=10)
    assert report.conclusion == conclusion
    report.save(tmp_path / "page.html")
    assert " mss" not in Page(tmp_path / "page.html").text


@pytest.mark.parametrize("channels", [1, 2])
def test_the_time_scale_and_the_verdict_are_found_once(channels, monkeypatch):
    found = Counter()
    for module, name in [(scale, "_variance_by_width"), (verdict, "_judge")]:
        find = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, f=find, n=name: found.update([n]) or f(*a))
    monkeypatch.setattr(analysis, "LONG", 2500)  # so that excerpts are taken, and nothing forks
    x = fnnfast.Recording(fnnfast.datasets.lorenz(3000).states[:, :channels])
    for _ in range(2):
        assert len(fnnfast.analyze(x, steps=10).repeats) == 2
    assert found == {"_variance_by_width": 1, "_judge": 1}


def test_the_device_may_be_auto_with_several_channels(batch, tmp_path):
    status, summary = analyze(tmp_path, batch[1][0], "--device", "auto")
    assert status == 0
    assert "cross-map" in Page(tmp_path / summary["page"][0]).charts
