import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from torch.profiler import ProfilerActivity, profile

import fnnfast
from fnnfast import FNNLoss, L1Reg, sweep
from fnnfast.embeddings import SweepResult


@pytest.mark.filterwarnings("error:There is a performance drop", "ignore:nothing unfolded")
def test_a_batched_sweep_equals_single_fits(network_estimator, x):
    model = network_estimator.set_params(latent_regularizer=FNNLoss(1, momentum=0.5), patience=1)
    result = sweep(model, x, strengths=[0, 0.5], seeds=[3, 4], batched=True)
    assert result.table[["strength", "seed"]].values.tolist() == [
        [0, 3],
        [0, 4],
        [0.5, 3],
        [0.5, 4],
    ]
    for member, row in zip(result.models, result.table.itertuples(), strict=True):
        single = clone(model).set_params(
            latent_regularizer=FNNLoss(row.strength, momentum=0.5),
            random_state=row.seed,
            validation_fraction=0.2,
        )
        # A shift of the latent can have no gradient, and Adam then follows rounding errors.
        assert (member.transform(x) - single.fit_transform(x)).std(axis=0).max() < 1e-4
        assert row.validation_error == pytest.approx(single.validation_error_, rel=1e-3)
        for name, column in single.history_.items():
            assert_allclose(member.history_[name], column, rtol=1e-3)


def test_a_batched_step_searches_once_for_all_models(mlp, x):
    def searches(n_steps, seeds):
        with profile(activities=[ProfilerActivity.CPU]) as trace:
            sweep(mlp.set_params(n_steps=n_steps), x, [0.1, 1], seeds, batched=True)
        return sum(event.name == "fnnfast::false_counts" for event in trace.events())

    assert searches(2, 3) - searches(1, 3) == searches(2, 1) - searches(1, 1) > 0


def test_a_batched_sweep_allows_mixed_precision(network_estimator, x):
    full, mixed = (
        sweep(network_estimator.set_params(mixed_precision=on), x, [0, 0.1], 1, batched=True).table
        for on in (False, True)
    )
    assert_allclose(mixed.validation_error, full.validation_error, rtol=0.05)
    assert not mixed.equals(full)


def test_joblib_workers_give_the_serial_models(mlp, x):
    mlp.set_params(latent_regularizer=L1Reg())
    serial = sweep(mlp, x[:400], [0, 1], seeds=1, validation=x[400:])
    with joblib.parallel_config("loky", n_jobs=2):
        parallel = sweep(mlp, x[:400], [0, 1], seeds=1, validation=x[400:])
    assert_allclose(parallel.models[1].transform(x), serial.models[1].transform(x), atol=1e-4)
    assert mlp.latent_regularizer.strength == 0.01
    assert not hasattr(mlp, "network_")


@pytest.mark.parametrize("batched", [False, True])
def test_a_swept_model_saves_with_its_strength(mlp, x, tmp_path, batched):
    model = sweep(mlp, x, seeds=1, batched=batched).models[-1]
    model.save(tmp_path / "model")
    loaded = fnnfast.load(tmp_path / "model", "cpu")
    assert loaded.latent_regularizer.strength == 16 * 0.005
    assert_array_equal(loaded.transform(x), model.transform(x))


def test_best_is_the_strongest_within_a_fifth_of_the_unregularised_error():
    errors = [0.9, 1.1, 1.0, 1.0, 1.25, 1.1, 1.0, 1.5]
    table = pd.DataFrame({"strength": [0, 0, 1, 1, 2, 2, 3, 3], "validation_error": errors})
    table["n_active"] = 3
    result = SweepResult(list("abcdefgh"), table)
    assert result.best() == "f"
    assert result.best(tolerance=0.3) == "g"
    table.loc[4, "n_active"] = 2
    assert result.best() == "e"
    with pytest.raises(ValueError, match="sweep 0"):
        SweepResult([], table[2:]).best()


def test_bad_sweeps_are_refused(mlp, x):
    with pytest.raises(TypeError, match="trains a network"):
        sweep(fnnfast.ETDEmbedding(), x)
    with pytest.raises(ValueError, match="each strength"):
        sweep(mlp, x, [-1])
    with pytest.raises(ValueError, match="empty"):
        sweep(mlp, x, [])
    with pytest.raises(ValueError, match="latent_regularizer"):
        sweep(mlp.set_params(latent_regularizer=None), x)
