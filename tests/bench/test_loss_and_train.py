import json

import oracle
import pytest
import torch
from clouds import cloud

from bench import loss, peers
from bench.__main__ import main


@pytest.mark.parametrize("peer", [peers.dense_loss, peers.chunked_loss, peers.kdtree_loss])
@pytest.mark.parametrize("k", [1, 4])
def test_the_peers_compute_the_same_loss(peer, k, monkeypatch):
    monkeypatch.setitem(peers.CHUNK_ELEMENTS, "cpu", 5000)
    z = cloud("gaussian", 90, 5)
    assert peer(torch.from_numpy(z), k).item() == pytest.approx(oracle.loss(z, k), rel=1e-5)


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
    assert [row["k"] for row in json.loads(files["--json"].read_text())["rows"]] == [1, 2]
    assert files["--plot"].read_bytes().startswith(b"\x89PNG")
    assert "fnnfast::loss_terms" in files["--trace"].read_text()


def test_a_peer_that_disagrees_stops_the_benchmark(monkeypatch):
    monkeypatch.setitem(loss.PEERS, "dense", lambda z, k: 1.1 * peers.dense_loss(z, k))
    with pytest.raises(SystemExit, match="dense and fnnfast disagree"):
        main(["loss", "--device=cpu", "--rows=50", "--latents=gaussian", "--seconds=0"])


def test_training_on_the_ecg_closes_units(data_dir, capsys):
    main(["train", f"--series={data_dir / 'ecg_train.csv.gz'}", "--steps=600", "--batch=256"])
    lines = capsys.readouterr().out.splitlines()
    variances = [
        float(line.split("|")[2]) for line in lines if line.startswith("|") and line[2].isdigit()
    ]
    assert len(variances) == 10
    assert min(variances) < 0.01 * max(variances)
    assert "dense loss" in lines[-1]
