"""Simplex, the S-map and cross mapping as their papers define them, one query at a time."""

import numpy as np


def states(trials, dimension, delay):
    """Each whole delay vector, newest sample first, under its (trial, sample)."""
    found = {}
    for trial, x in enumerate(trials):
        for t in range((dimension - 1) * delay, len(x)):
            vector = np.ravel([x[t - j * delay] for j in range(dimension)])
            if not np.isnan(vector).any():
                found[trial, t] = vector
    return found


def outcomes(trials, keys, horizon):
    inside = [(i, t) for i, t in keys if 0 <= t + horizon < len(trials[i])]
    pairs = {(i, t): np.atleast_1d(trials[i][t + horizon]) for i, t in inside}
    return {key: value for key, value in pairs.items() if not np.isnan(value).any()}


def simplex_rule(query, rows, targets):
    distances = np.linalg.norm(rows - query, axis=1)
    nearest = np.argsort(distances, kind="stable")[: len(query) + 1]
    d = distances[nearest]
    return np.average(targets[nearest], 0, np.exp(-d / d[0]) if d[0] else d == 0)


def smap_rule(theta):
    def rule(query, rows, targets):
        distances = np.linalg.norm(rows - query, axis=1)
        weights = np.exp(-theta * distances / distances.mean())[:, None]
        design = np.column_stack([np.ones(len(rows)), rows])
        return np.append(1, query) @ np.linalg.lstsq(weights * design, weights * targets)[0]

    return rule


def estimates(rule, queries, library, known, theiler):
    """Apply a rule at each query. A Theiler window of None leaves nothing out."""
    keys = np.array(list(known))
    rows, targets = np.array([library[key] for key in known]), np.array(list(known.values()))
    made = {}
    for (trial, t), query in queries.items():
        kept = (keys[:, 0] != trial) | (abs(keys[:, 1] - t) > (-1 if theiler is None else theiler))
        made[trial, t] = rule(query, rows[kept], targets[kept])
    return made


def cross_map(causes, effects, dimension, delay, horizon, theiler):
    """Pearson's ρ for a cause of one channel, at the full library."""
    library = states(effects, dimension, delay)
    known = outcomes(causes, library, horizon)
    made = estimates(simplex_rule, {key: library[key] for key in known}, library, known, theiler)
    return np.corrcoef(np.ravel(list(made.values())), np.ravel(list(known.values())))[0, 1]
