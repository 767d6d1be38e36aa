"""The real recordings of Gilpin (2020), from the author's repository."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .trajectory import Trajectory

BASE_URL = (
    "https://raw.githubusercontent.com/williamgilpin/fnn/"
    "4fdeb15639c755150dee5fda65c47f78a4e136b3/datasets/"
)
RETRIES = 3


class Source(NamedTuple):
    """A recording's file, its checksum, its makers and the channel that the paper observes."""

    file: str
    sha256: str
    credit: str
    channel: int = 0


_PENDULUM = "Double pendulum chaotic dataset: Asseman, Kornuta and Ozcan (2018)"
_ECG = "PhysioNet QT database: Laguna et al. (1997); Goldberger et al. (2000)"

RECORDINGS = {
    "pendulum": Source(
        "pendulum_train.csv.gz",
        "4a6c4592319505dec737e04bda471d03c599353e35f262c3808f14cf819a683e",
        _PENDULUM,
        channel=3,
    ),
    "pendulum_test": Source(
        "pendulum_test.csv.gz",
        "03d35c441269722a1dc200315eff3b358c1d1851d0452210ea92f7f508ab0d36",
        _PENDULUM,
        channel=3,
    ),
    "ecg": Source(
        "ecg_train.csv.gz",
        "3bae89bf8c574593839571f1fe81e2e9fe81e7d262f3795e78a36c484769cbe8",
        _ECG,
    ),
    "ecg_test": Source(
        "ecg_test.csv.gz",
        "09822f050e1206c2b70e047fe0068a35d55d455056cc8b8f0419a4842b7478e4",
        _ECG,
    ),
    "electricity": Source(
        "electricity_train_test.csv.gz",
        "3542af32560af04ea18f33a4d5a991a43054cfbc87b50ff31407bf5713602179",
        "Mean use of 321 Portuguese households: UCI Machine Learning Repository",
    ),
    "geyser": Source(
        "geyser_train_test.csv.gz",
        "1aa309f17197ab13734078160274827558f0248b9cf30d9315195c0ea6615b64",
        "Old Faithful runoff temperature: GeyserTimes (geysertimes.org)",
    ),
    "mouse": Source(
        "mouse.csv.gz",
        "c7c2e6c15d72754a837cd66112d91a0429138dfb9593a3a4bf6124b43ee643f2",
        "Spike rate of a thalamic neuron: CRCNS th-1, processed as in Chaudhuri et al. (2019)",
    ),
}


@dataclass(frozen=True, eq=False)
class Measurement(Trajectory):
    """A measured :class:`Trajectory`: ``states`` holds every channel, and ``dt`` is 1 sample.

    Attributes
    ----------
    credit : str
        Whom to cite for the data.
    """

    credit: str


def fetch_recording(
    name: str,
    *,
    folder: str | os.PathLike[str] | None = None,
    cache: str | os.PathLike[str] | None = None,
    base_url: str = BASE_URL,
) -> Measurement:
    """Load one of the paper's recordings, downloading it on first use.

    A download that fails is tried up to three times more. The checksum is verified on every call.

    Parameters
    ----------
    name : str
        ``"pendulum"``, ``"ecg"``, ``"electricity"``, ``"geyser"`` or ``"mouse"``.
        ``"pendulum_test"`` is a second release and ``"ecg_test"`` a second patient.
    folder : path, optional
        Read the author's file from here, and download nothing. By default the
        environment variable ``FNNFAST_DATA``, if it is set.
    cache : path, optional
        Where downloads are kept; by default the user's cache folder.
    base_url : str
        A mirror of the author's ``datasets`` folder.

    Returns
    -------
    Measurement
    """
    import pooch

    if name not in RECORDINGS:
        raise ValueError(f"no recording is named {name!r}; choose from {', '.join(RECORDINGS)}")
    source = RECORDINGS[name]
    if folder := folder or os.environ.get("FNNFAST_DATA"):
        path = Path(folder).expanduser() / source.file
        if not path.is_file():
            raise FileNotFoundError(f"the offline folder (folder= or FNNFAST_DATA) lacks {path}")
        if pooch.file_hash(path) != source.sha256:
            raise ValueError(f"{path} is damaged: its SHA256 checksum is not {source.sha256}")
    else:
        store = pooch.create(
            Path(cache or pooch.os_cache("fnnfast")),
            base_url,
            registry={source.file: source.sha256},
            retry_if_failed=RETRIES,
        )
        path = store.fetch(source.file)
    table = np.loadtxt(path, delimiter=",", ndmin=2)
    # The author's multichannel files have one row per channel.
    states = np.ascontiguousarray(table.T if len(table) < table.shape[1] else table)
    return Measurement(states, states[:, source.channel].copy(), 1.0, source.credit)
