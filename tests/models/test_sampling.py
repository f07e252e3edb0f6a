import numpy as np
import pytest
import torch
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from ravenry.models.config import Decoding
from ravenry.models.hf.sampling import choose, mixed

SETTINGS = [
    {"temperature": 1},
    {"temperature": 0.7},
    {"top_k": 5},
    {"top_k": 1},
    {"top_k": 1000},
    {"top_p": 0.6},
    {"top_p": 0.01},
    {"top_k": 12, "top_p": 0.8, "temperature": 1.3},
]


def keys(count):
    return mixed(np.zeros(1, np.uint64), np.arange(count))


@pytest.mark.parametrize("setting", SETTINGS)
def test_samples_follow_the_distribution_that_transformers_defines(setting):
    draws, logits = 8000, 3 * torch.randn(1, 300, generator=torch.Generator().manual_seed(1))
    warped = TemperatureLogitsWarper(float(setting.get("temperature", 1)))(None, logits)
    warped = TopKLogitsWarper(setting.get("top_k", 300))(None, warped)
    expected = TopPLogitsWarper(setting.get("top_p", 1.0))(None, warped).softmax(1)[0].numpy() * draws
    counts = np.bincount(choose(logits.expand(draws, -1), Decoding(**setting), keys(draws), 0.0).tokens, minlength=300)
    assert not counts[expected == 0].any()
    assert (abs(counts - expected) <= 4.5 * np.sqrt(expected) + 2).all()


@pytest.mark.parametrize("setting", [{}, *SETTINGS])
def test_a_choice_that_is_not_close_survives_rounding(setting):
    random, tolerance = torch.Generator().manual_seed(2), 0.02
    logits = 3 * torch.randn(3000, 300, generator=random)
    moved = logits + (torch.rand(logits.shape, generator=random) - 0.5) * tolerance
    exact = choose(logits, Decoding(**setting), keys(3000), 0.0)
    rough = choose(moved, Decoding(**setting), keys(3000), tolerance)
    assert rough.close.float().mean() < 0.2
    assert (rough.tokens == exact.tokens)[~rough.close].all()


def test_forbidden_tokens_are_never_drawn():
    logits = torch.full((200, 600), -torch.inf)
    logits[:, [3, 599]] = 0
    for setting in SETTINGS:
        assert set(choose(logits, Decoding(**setting), keys(200), 0.0).tokens.tolist()) == {3, 599}
