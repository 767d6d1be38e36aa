import numpy as np

from bench.noise import detections, false_alarms
from bench.noise.signals import MAPS, NOISES


def test_alarms_are_counted_for_each_kind_and_for_all():
    kinds = {"white": NOISES["white"], "henon": MAPS["henon"]}
    assert [row["300"] for row in false_alarms(kinds, [300], 2)] == ["0 of 2", "2 of 2", "50.0%"]


def test_detections_tell_the_periodic_apart():
    row = detections("sines", [np.sin(np.arange(600) / 3)])
    assert row["500, 5% noise"] == "1 (1 periodic)"
