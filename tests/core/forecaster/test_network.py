"""The whole network with each cell and optional part, in torch and in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from rnnforecast.core.forecaster.batch import map_arrays
from rnnforecast.core.forecaster.features import make_features
from rnnforecast.core.forecaster.inputs import GROUPS
from rnnforecast.core.forecaster.network import Network
from rnnforecast.core.forecaster.numpy_network import attention_weights, forward
from rnnforecast.core.forecaster.shipped import SHIPPED, shipped_weights
from rnnforecast.core.forecaster.sizes import PATCH
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.core.nn.layers import load_weights, weights_of

CELLS = {
    "lstm": {"cell": "lstm"},
    "gru": {"cell": "gru"},
    "tanh": {"cell": "rnn"},
    "relu": {"cell": "rnn", "activation": "relu"},
}
EVERY_INPUT = Architecture(inputs=tuple(GROUPS))
HYBRID = {"decoder": "recursive", "attention": True, "convolution": True}
OPTIONS = {
    "plain": {},
    "format 1": {"inputs": ("channels", "summary", "bases")},
    "deep": {"layers": 3},
    "drivers": {"drivers": 2},
    "recursive": {"decoder": "recursive"},
    "attention": {"attention": True},
    "convolution": {"convolution": True},
    "all": HYBRID | {"drivers": 2},
}
every_cell = pytest.mark.parametrize("cell", CELLS)
every_option = pytest.mark.parametrize("option", OPTIONS)
plain_and_all = pytest.mark.parametrize("option", ["plain", "all"])


def some_features(lookback=64, horizon=24, windows=3):
    """Seasonal random walks; the first has a short history and the second a gap."""
    random = np.random.default_rng(0)
    history = random.normal(size=(windows, lookback)).cumsum(axis=1)
    history += np.resize([0, 3, 1], lookback)
    history[0, : lookback // 2] = history[1, -5:-2] = np.nan
    features = make_features(history, (3.0,), lookback=lookback, horizon=horizon)
    drivers = random.normal(size=(*features.patches.shape[:2], 2 * PATCH))
    return replace(features, drivers=drivers.astype(np.float32))


def in_torch(features, dtype=torch.float32):
    def convert(array):
        return torch.tensor(array, dtype=dtype if array.dtype.kind == "f" else None)

    return map_arrays(convert, features)


def random_network(cell="lstm", option="plain", **training):
    """The parts that start at zero get weights too, or a fault in them would not show."""
    torch.manual_seed(0)
    network = Network(replace(EVERY_INPUT, hidden=12, **CELLS[cell], **OPTIONS[option]), **training)
    for parameter in network.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.15)
    return network.eval()


def numpy_quantiles(network, features):
    return forward(network.architecture, weights_of(network), features).quantiles


def history_gradient(network, features):
    """The forecast's gradient at each patch of the history."""
    features = in_torch(features)
    features.patches.requires_grad_()
    (gradient,) = torch.autograd.grad(network(features).mean.sum(), features.patches)
    return gradient[:, : -features.future_patches]


def bytes_kept_for_the_backward_pass(network, features):
    features, kept = in_torch(features), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        network(features)
    kept.pop(features.patches.untyped_storage().data_ptr(), None)  # the input, held in any case
    return sum(kept.values())


@every_cell
@every_option
@pytest.mark.parametrize("sizes", [(8, 8, 3), (64, 24, 3), (32, 16, 30)], ids=str)
def test_numpy_and_torch_agree(cell, option, sizes):
    network, features = random_network(cell, option, dropout=0.3), some_features(*sizes)
    ours = forward(network.architecture, weights_of(network), features)
    for array, tensor in zip(ours, network(in_torch(features)), strict=True):
        np.testing.assert_allclose(array, tensor.detach(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_numpy_and_torch_agree_on_the_shipped_weights(cell):
    network, features = Network(replace(SHIPPED, cell=cell)), some_features()
    load_weights(network, shipped_weights(cell))
    theirs = network(in_torch(features)).quantiles.detach()
    np.testing.assert_allclose(numpy_quantiles(network, features), theirs, rtol=0, atol=1e-4)


@every_option
def test_every_weight_bears_on_the_forecast(option):
    network = random_network(option=option)
    network(in_torch(some_features())).mean.sum().backward()
    assert [name for name, value in network.named_parameters() if not value.grad.any()] == []


@every_cell
@plain_and_all
def test_gradients_through_time_agree_with_finite_differences(cell, option):
    network = random_network(cell, option).double()
    features = in_torch(some_features(lookback=32, horizon=16), torch.float64)
    oldest = features.patches[:, :1].clone().requires_grad_()

    def loss():
        patches = torch.cat([oldest, features.patches[:, 1:]], dim=1)
        return network(replace(features, patches=patches)).quantiles.sin().sum()

    tensors = {"oldest patch": oldest, **dict(network.named_parameters())}
    gradients = torch.autograd.grad(loss(), list(tensors.values()))
    for (name, tensor), gradient in zip(tensors.items(), gradients, strict=True):
        direction, start = torch.randn_like(tensor), tensor.detach().clone()
        with torch.no_grad():
            ends = []
            for distance in (1e-7, -1e-7):
                tensor.copy_(start + distance * direction)
                ends.append(loss().item())
            tensor.copy_(start)
        slope = (ends[0] - ends[1]) / 2e-7
        assert (gradient * direction).sum().item() == pytest.approx(slope, rel=1e-4, abs=1e-5), name


@pytest.mark.parametrize("part", HYBRID)
def test_a_new_part_is_silent_at_first(part):
    plain, features = random_network(), some_features()
    hybrid = Network(replace(plain.architecture, **{part: HYBRID[part]}))
    load_weights(hybrid, weights_of(plain))
    assert len(weights_of(hybrid)) > len(weights_of(plain))
    expected = numpy_quantiles(plain, features)
    np.testing.assert_allclose(numpy_quantiles(hybrid, features), expected, atol=1e-5)


@pytest.mark.parametrize(("option", "is_fed_back"), [("plain", False), ("recursive", True)])
def test_only_the_recursive_decoder_hears_its_own_predictions(option, is_fed_back):
    network, features = random_network(option=option), some_features()
    # The bases shape a prediction and are no input, so only feedback can carry the change on.
    bases = features.bases.copy()
    bases[:, :PATCH] += np.arange(bases.shape[-1])
    change = numpy_quantiles(network, replace(features, bases=bases))
    change = np.abs(change - numpy_quantiles(network, features))
    assert change[:, :PATCH].max() > 0.1
    assert (change[:, PATCH:].max() > 1e-3) == is_fed_back


@plain_and_all
def test_a_longer_horizon_leaves_the_earlier_steps_as_they_were(option):
    network, long = random_network(option=option), some_features(horizon=32)
    short = replace(long, patches=long.patches[:, :-2], drivers=long.drivers[:, :-2])
    short = replace(short, reference=long.reference[:, :16], bases=long.bases[:, :16])
    channels = long.candidates.channels[..., :-16]
    short = replace(short, candidates=replace(long.candidates, channels=channels))
    expected = numpy_quantiles(network, short)
    np.testing.assert_allclose(numpy_quantiles(network, long)[:, :16], expected, atol=1e-4)


@pytest.mark.parametrize("option", ["attention", "all"])
def test_attention_is_shared_out_over_the_patches_that_hold_data(option):
    network = random_network(option=option)
    looks = attention_weights(network.architecture, weights_of(network), some_features())
    assert looks.shape == (3, 3, 8)
    np.testing.assert_allclose(looks.sum(axis=-1), 1, atol=1e-5)
    assert looks[0, :, :4].max() < 1e-9 < looks[0, :, 4:].min()


@every_cell
@plain_and_all
def test_truncation_carries_the_state_forward(cell, option):
    network, features = random_network(cell, option, truncate=12), some_features(lookback=600)
    truncated = network(in_torch(features)).quantiles.detach()
    np.testing.assert_allclose(truncated, numpy_quantiles(network, features), atol=1e-4)


def test_truncation_stops_the_gradient_at_a_whole_patch():
    whole = history_gradient(random_network(), some_features())
    truncated = history_gradient(random_network(truncate=12), some_features())
    assert whole[:, 0].any()
    assert not truncated[:, :-2].any()
    np.testing.assert_allclose(truncated[:, -2:], whole[:, -2:], atol=1e-4)


@pytest.mark.parametrize("option", ["plain", "recursive", "convolution"])
def test_truncation_keeps_no_more_for_a_longer_lookback(option):
    def kept(lookback, truncate):
        network = random_network(option=option, truncate=truncate)
        return bytes_kept_for_the_backward_pass(network, some_features(lookback))

    assert kept(4096, truncate=32) == kept(256, truncate=32)
    assert kept(4096, truncate=None) > 4 * kept(256, truncate=None)


def test_a_truncated_network_trains_every_weight_in_reduced_precision():
    network = random_network("gru", "all", truncate=16)
    with torch.autocast("cpu", torch.bfloat16):
        network(in_torch(some_features())).mean.sum().backward()
    assert [name for name, value in network.named_parameters() if value.grad is None] == []
