import json

import oracle
import pytest
import torch
from backends import every_device
from clouds import cloud

from bench import gpu, loss, peers, train
from bench.__main__ import main


@pytest.mark.parametrize("peer", ["dense", "chunked", "cKDTree", "pykdtree"])
@pytest.mark.parametrize("criterion", ["kennel", "paper", "gilpin"])
@pytest.mark.parametrize("k", [1, 4])
def test_the_peers_compute_the_same_loss(peer, criterion, k, monkeypatch):
    if peer == "pykdtree":
        pytest.importorskip(peer)
    monkeypatch.setitem(peers.CHUNK_ELEMENTS, "cpu", 5000)
    z = cloud("gaussian", 90, 5)
    actual = peers.loss_by(peers.PEERS[peer], torch.from_numpy(z), k, criterion)
    assert actual.item() == pytest.approx(oracle.loss(z, k, criterion), rel=1e-5)


def test_the_loss_benchmark_writes_its_files(tmp_path, capsys):
    files = {
        option: tmp_path / name
        for option, name in [("--json", "a.json"), ("--plot", "a.png"), ("--trace", "t.json")]
    }
    outputs = [f"{option}={path}" for option, path in files.items()]
    main(
        [
            "loss",
            "--device=cpu",
            "--rows=150",
            "--latents=gaussian",
            "--seconds=0",
            "--brute",
            *outputs,
        ]
    )
    assert "speed-up" in capsys.readouterr().out
    rows = json.loads(files["--json"].read_text())["rows"]
    assert [(row["k"], row["criterion"]) for row in rows if row["speed-up"] > 0] == [
        (k, criterion) for k in (1, 2) for criterion in ("kennel", "paper", "gilpin")
    ]
    assert files["--plot"].read_bytes().startswith(b"\x89PNG")
    assert "Backward" in files["--trace"].read_text()


def test_a_peer_that_disagrees_stops_the_benchmark(monkeypatch):
    monkeypatch.setitem(loss.PEERS, "dense", lambda z, k, ordered: peers.dense(z.flip(0), k, True))
    with pytest.raises(SystemExit, match="dense and fnnfast disagree"):
        main(["loss", "--device=cpu", "--rows=50", "--latents=gaussian", "--seconds=0"])


def test_the_gpu_benchmark_names_what_it_lacks(monkeypatch, capsys):
    monkeypatch.setenv("FNNFAST_FALLBACK", "1")
    with pytest.raises(SystemExit, match="no CUDA kernels to test: FNNFAST_FALLBACK is set"):
        main(["gpu"])
    assert "off (FNNFAST_FALLBACK is set)" in capsys.readouterr().out


@every_device
def test_a_row_of_the_gpu_table_has_its_peer(device):
    row = gpu.timings(gpu.Case("gaussian", 200, 2), torch.device(device), 0)
    assert row["speed-up"] == pytest.approx(row["its time"] / row["eager"])
    assert row['"paper", speed-up'] > 0
    assert ("graph" in row) == (device == "cuda")


def tables(output):
    found = []
    for block in output.split("\n\n")[1:-1]:
        names, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in block.split("\n"))
        found.append([dict(zip(names, row, strict=True)) for row in rows])
    return found


def test_training_on_the_ecg_closes_units(data_dir, capsys):
    series = f"--series={data_dir / 'ecg_train.csv.gz'}"
    main(["train", series, "--steps=600", "--seconds=inf", "--batch=256"])
    units, (summary,) = tables(capsys.readouterr().out)
    variances = [float(unit["variance, kennel"]) for unit in units]
    assert len(variances) == 10
    assert min(variances) < 0.01 * max(variances)
    assert summary["peer"] == "dense"


def test_training_includes_the_papers_setting(data_dir, capsys, monkeypatch):
    monkeypatch.setattr(train, "PREFERRED_PEERS", ())
    main(["train", f"--series={data_dir / 'ecg_train.csv.gz'}", "--steps=3", "--seconds=inf"])
    paper = tables(capsys.readouterr().out)[1][1]
    assert (paper["batch"], paper["criterion"], paper["k"]) == ("16384", "paper", "164")
    assert float(paper["last error"][:-1]) < float(paper["first error"][:-1])
