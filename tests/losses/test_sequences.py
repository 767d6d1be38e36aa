import pytest
import torch
from torch.testing import assert_close

from fnnfast import FNNBottleneck, FNNLoss, false_fractions, fnn_loss

STEPS = torch.arange(40)


def walks(*shape):
    return torch.randn(*shape, 40, 4, generator=torch.Generator().manual_seed(0)).cumsum(-2)


def offset_by_hand(clock, sequences):
    return (clock - clock[0]) + 10**6 * torch.arange(sequences)[:, None]


@pytest.mark.parametrize("shape", [(1,), (6,), (2, 3)])
@pytest.mark.parametrize(
    "clock",
    [None, STEPS, STEPS.byte() * 3, -0.5 * STEPS.double(), 2 * STEPS + 1_700_000_000 * 10**9],
    ids=["none", "steps", "bytes", "backwards", "nanoseconds"],
)
def test_each_sequence_has_its_own_clock(shape, clock):
    z = walks(*shape)
    times = offset_by_hand(STEPS if clock is None else clock, z[..., 0, 0].numel())
    expected = false_fractions(z.reshape(-1, 4), times=times, theiler=5)
    assert torch.equal(false_fractions(z, times=clock, theiler=5), expected)
    assert not torch.equal(false_fractions(z), expected)


def test_a_time_for_each_row_is_one_shared_clock():
    z = walks(6)
    assert false_fractions(z, times=STEPS.expand(6, -1), theiler=40).isnan().all()
    assert false_fractions(z, times=STEPS, theiler=40).isfinite().all()


def test_the_modules_take_sequences():
    z, times = walks(6), offset_by_hand(STEPS, 6)
    assert_close(FNNLoss(1, theiler=5)(z), fnn_loss(z, times=times, theiler=5))
    neck, twin = (FNNBottleneck(4, cutoff=1, theiler=5, noise=0) for _ in range(2))
    (out, penalty), (flat, expected) = neck(z), twin(z.flatten(0, 1), times)
    assert_close((out, penalty), (flat.view(z.shape), expected))


def test_sequences_compile_to_one_graph():
    torch.compiler.reset()
    penalty = FNNLoss(1, theiler=5)
    compiled = torch.compile(penalty, fullgraph=True, backend="eager")
    assert_close(compiled(walks(3)), penalty(walks(3)))


@pytest.mark.parametrize("shape", [(0, 40, 4), (3, 0, 4)])
def test_empty_sequences_cost_nothing(shape):
    assert fnn_loss(torch.ones(shape), theiler=5) == 0


def test_bad_clocks_are_named():
    with pytest.raises(ValueError, match=r"times has 6 values.*sequences of 40 steps"):
        fnn_loss(walks(6), times=torch.arange(6))
    with pytest.raises(ValueError, match="theiler must be finite"):
        fnn_loss(walks(6), theiler=torch.inf)
