"""The loss straight from its formulas: slow, dense and independent of the package."""

import math
from fractions import Fraction

import numpy as np


def distances(z):
    """(B, B, L), added in order in z's own type."""
    gaps = z[:, None, :] - z[None, :, :]
    return np.add.accumulate(gaps * gaps, axis=2, dtype=z.dtype)


def neighbors(z, k, times=None, theiler=0, queries=None):
    d = distances(z)[:queries]
    found = np.full((z.shape[1], len(d), k), np.inf, z.dtype)
    index = np.full(found.shape, -1)
    for a in range(len(d)):
        allowed = np.arange(len(z)) != a
        if times is not None:
            allowed &= np.abs(times - times[a]) > theiler
        others = np.flatnonzero(allowed)
        for m in range(z.shape[1]):
            nearest = others[np.lexsort((others, d[a, others, m]))][:k]
            found[m, a, : len(nearest)] = d[a, nearest, m]
            index[m, a, : len(nearest)] = nearest
    return found, index


def nearest(rows, times, theiler, k, points, point_times):
    """The k nearest rows to other points, in all columns."""
    gaps = points[:, None, :] - rows
    d = np.add.accumulate(gaps * gaps, axis=2, dtype=rows.dtype)[..., -1]
    if point_times is not None:
        d[np.abs(point_times[:, None] - times) <= theiler] = np.inf
    d = np.pad(d, ((0, 0), (0, k)), constant_values=np.inf)
    index = d.argsort(axis=1, kind="stable")[:, :k]
    found = np.take_along_axis(d, index, axis=1)
    return found, np.where(np.isinf(found), -1, index)


def squared_radii(z):
    """In exact arithmetic, rounded once."""
    total, radii = Fraction(0), []
    for m, unit in enumerate(z.T.tolist(), start=1):
        values = [Fraction(value) for value in unit]
        total += sum(value * value for value in values) / len(z) - (sum(values) / len(z)) ** 2
        radii.append(float(total / m))
    return radii


def counts(z, k, criterion="kennel", rtol=None, atol=2.0, **search):
    """The number of (row, neighbour) pairs, then how many are false at units 2 to L."""
    rtol = {"kennel": 10.0, "paper": 10.0, "gilpin": 20.0}[criterion] if rtol is None else rtol
    d, radii = distances(z), squared_radii(z)
    found, index = neighbors(z, k, **search)
    rows, ranks = np.nonzero(index[0] >= 0)
    result = [len(rows)]
    for m in range(1, z.shape[1]):
        old, rank = found[m - 1, rows, ranks], found[m, rows, ranks]
        new = d[rows, index[m - 1, rows, ranks], m]
        if criterion == "paper":
            jumps = (new - rank >= rtol * rank) & (new > rank)
            far = rank.astype(float) >= atol**2 * radii[m]
        elif criterion == "kennel":
            jumps = new - old > rtol**2 * old
            far = new.astype(float) > atol**2 * radii[m - 1]
        else:
            old, new = np.maximum(old, 1e-14), np.maximum(new, 1e-14)
            jumps = new - old > rtol**2 * old
            far = new.astype(float) > atol * math.sqrt(radii[m - 1])
        result.append(int((jumps | far).sum()))
    return np.array(result)


def fractions(z, k=1, **options):
    pairs, *false = counts(z, k, **options)
    return np.array(false) / pairs


def loss(z, k=1, criterion="kennel", **options):
    squares = (z.astype(float) ** 2).mean(0)[1:]
    activity = squares if criterion == "paper" else np.sqrt(squares)
    return ((1 - fractions(z, k, criterion=criterion, **options)) * activity).sum()
