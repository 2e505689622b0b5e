"""The multilayer perceptron's ReLU and tanh units, and its deeper layers."""

import numpy as np
import pytest

from teachuse import Samples, design
from teachuse.errors import InputError
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.fit import budget_for, fitted_to
from teachuse.nets.mlp.design import Mlp
from teachuse.nets.recipe import Lesson
from teachuse.testing import Conformance

SMALL = {"inputs": 2, "input_bits": 4, "signed": True, "weight_bits": 9, "table_bits": 6}


class TestReluAndTanh(Conformance):
    designs = (
        design("mlp", **SMALL, units="relu", hidden=3, hidden2=2, classes=3),
        design("mlp", **SMALL, units="tanh", hidden=2, target_bits=6, memory="spram"),
    )


@pytest.mark.parametrize(
    ("kind", "size", "sprams"),
    [("mlp", {"hidden": 32}, 2), ("mlp", {"hidden": 64}, 4), ("sigmoid", {}, 1)],
)
def test_an_image_sized_net_fits_an_icebreaker(kind, size, sprams):
    made = design(kind, inputs=784, input_bits=8, weight_bits=16, classes=10, **size)
    fitted = fitted_to(made, BOARDS["icebreaker"], surely=True)
    assert (fitted.costs.sprams, fitted.identity) == (sprams, made.identity)


@pytest.mark.parametrize(("board", "hidden"), [("icebreaker", 16), ("hx8k", 4)])
def test_training_counts_on_spram_where_there_is_some(board, hidden):
    samples = Samples.teaching(np.ones((4, 784), int), np.zeros((4, 1), int))
    shape = {"inputs": 784, "input_bits": 8, "classes": 10}
    lesson = Lesson(samples, shape, {}, plain=False, budget=budget_for(BOARDS[board]))
    assert lesson.budget.fit(Mlp.recipe().design(lesson)).hidden == hidden


@pytest.mark.parametrize(
    ("units", "curve"), [("relu", lambda net: np.clip(net, 0, 8)), ("tanh", np.tanh)]
)
def test_a_step_follows_the_gradient(units, curve):
    shape = {"hidden": 4, "hidden2": 3, "fraction_bits": 18, "table_bits": 16, "rate": "1/4"}
    made = design(
        "mlp",
        inputs=2,
        input_bits=4,
        input_point=3,
        target_bits=8,
        target_point=7,
        units=units,
        **shape,
    )
    rng, x = np.random.default_rng(2), np.array([[5, 3]])
    state = {
        r: rng.integers(-made.one // 2, made.one, w.shape) for r, w in made.layout.blank().items()
    }
    state["seeded"] = np.ones((1, 1), int)

    def loss(real):
        inner = x.T / 8
        for prefix in ("hidden_", "hidden2_"):
            inner = curve(real[f"{prefix}weights"] @ inner + real[f"{prefix}biases"])
        return ((real["weights"] @ inner + real["biases"] - 0.5) ** 2).item() / 2

    model, real = made.model(state), {name: words / made.one for name, words in state.items()}
    model.run(Samples.teaching(x, np.array([[64]])))
    for name in set(state) - {"seeded"}:
        moved = model.state[name] / made.one - real[name]
        assert moved.any()
        for at in np.ndindex(moved.shape):
            nudged = real[name].copy()
            nudged[at] += 1e-6
            slope = (loss(real | {name: nudged}) - loss(real)) / 1e-6
            assert moved[at] == pytest.approx(-slope / 4, abs=3e-4)


def test_layers_come_in_order_and_absent_ones_are_not_saved():
    assert "hidden2" not in design("mlp", inputs=2).decisive()
    with pytest.raises(InputError, match=r"hidden3.* needs .*hidden2"):
        design("mlp", inputs=2, hidden3=2)
