import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest

from fnnfast import datasets
from fnnfast.datasets.recordings import Source

CHANNELS = np.arange(20.0).reshape(2, 10)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file of a small recording named "toy"."""
    path = tmp_path / "served" / "toy.csv.gz"
    path.parent.mkdir()
    np.savetxt(path, CHANNELS, delimiter=",")
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setitem(datasets.RECORDINGS, "toy", Source(path.name, checksum, "Toy lab", 1))
    return path


@pytest.fixture
def faults():
    """What goes wrong with the server's next answers."""
    return []


class Unreliable(SimpleHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "503":
            self.send_error(503)
        else:
            with self.send_head() as file:
                self.wfile.write(file.read(10 if fault == "cut" else -1))


@pytest.fixture
def fetch(served, faults, tmp_path, monkeypatch):
    """`fetch_recording`, aimed at a loopback server."""
    monkeypatch.delenv("FNNFAST_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    handler = partial(Unreliable, directory=served.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        server.faults = faults
        Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield partial(datasets.fetch_recording, cache=tmp_path / "cache", base_url=url)
        server.shutdown()


def test_a_download_is_parsed_and_cached(fetch, served):
    recording = fetch("toy")
    np.testing.assert_array_equal(recording.states, CHANNELS.T)
    assert recording.credit == "Toy lab"
    served.unlink()
    np.testing.assert_array_equal(fetch("toy").observed, CHANNELS[1])


@pytest.mark.parametrize("trouble", [["503"], ["cut"], ["503", "cut", "503"]], ids="-".join)
def test_a_failed_download_is_tried_again(fetch, faults, trouble):
    faults += trouble
    np.testing.assert_array_equal(fetch("toy").states, CHANNELS.T)
    assert not faults


def test_a_server_that_stays_down_is_reported(fetch, faults):
    faults += ["503"] * 10
    with pytest.raises(OSError, match="503"):
        fetch("toy")
    assert len(faults) == 6


def test_a_damaged_download_is_refused_and_not_kept(fetch, served, tmp_path):
    served.write_bytes(b"something else")
    with pytest.raises(ValueError, match="SHA256"):
        fetch("toy")
    assert not list((tmp_path / "cache").iterdir())


def test_a_damaged_cache_is_replaced(fetch, tmp_path):
    fetch("toy")
    (tmp_path / "cache" / "toy.csv.gz").write_bytes(b"cut short")
    np.testing.assert_array_equal(fetch("toy").observed, CHANNELS[1])


def test_an_offline_folder_is_checked_and_never_filled(fetch, served, tmp_path, monkeypatch):
    monkeypatch.setenv("FNNFAST_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="FNNFAST_DATA"):
        fetch("toy")
    (tmp_path / served.name).write_bytes(b"cut short")
    with pytest.raises(ValueError, match="damaged"):
        fetch("toy")
    served.replace(tmp_path / served.name)
    np.testing.assert_array_equal(fetch("toy").observed, CHANNELS[1])


def test_an_unknown_name_lists_the_choices(fetch):
    with pytest.raises(ValueError, match="geyser"):
        fetch("geezer")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("pendulum", (5927, 4)),
        ("pendulum_test", (5983, 4)),
        ("ecg", (67500, 1)),
        ("ecg_test", (67500, 1)),
        ("electricity", (140256, 1)),
        ("geyser", (141043, 1)),
        ("mouse", (45727, 1)),
    ],
)
def test_the_authors_files_match_their_checksums(data_dir, monkeypatch, name, shape):
    monkeypatch.setenv("FNNFAST_DATA", str(data_dir))
    recording = datasets.fetch_recording(name)
    assert recording.states.shape == shape
    np.testing.assert_array_equal(recording.observed, recording.states[:, -1])
