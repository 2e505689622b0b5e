"""What a refusal says would fit, does."""

import pickle

import numpy as np
import pytest
from paths import ROOT

import teachuse
from teachuse.export.module import Module
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.fit import fitted_to
from teachuse.fpga.needs import Needs, Site
from teachuse.fpga.refusal import NoRoomError
from teachuse.fpga.toolchain import SEEDS, Flow, Routed, TooLargeError

STICK = BOARDS["icestick"]


def test_t_and_h_are_routed_on_the_icestick_that_they_were_trained_for(tmp_path):
    """Four lanes take more cells than nine: three lines of weights get no block RAM."""
    table = ROOT / "src/teachuse/nets/examples/th.csv"
    network = teachuse.train(table, board="icestick").network
    with pytest.raises(NoRoomError, match="would fit: `lanes=2`, or `board='icebreaker'`"):
        fitted_to(network.design.but(lanes=4), STICK, surely=True)
    built = teachuse.build(network, tmp_path, board="icestick")
    assert built.design.lanes == 2
    assert built.routed.core_cells == pytest.approx(built.design.costs.cells, rel=0.1)


@pytest.mark.parametrize(
    ("kind", "options", "board", "frozen"),
    [
        ("perceptron", {"inputs": 64, "lanes": 64}, "goboard", False),
        ("perceptron", {"inputs": 784, "classes": 100}, "icestick", False),
        ("perceptron", {"inputs": 32, "input_bits": 12, "lanes": 32}, "icebreaker", False),
        ("tan", {"inputs": 6}, "icestick", False),
        ("ntuple", {"inputs": 64, "tables": 64, "tuple_bits": 6, "classes": 10}, "hx8k", False),
        ("ntuple", {"inputs": 64, "tables": 64, "tuple_bits": 6, "classes": 10}, "hx8k", True),
    ],
)
def test_every_way_is_a_sure_fit(kind, options, board, frozen):
    def fit(board, **changes):
        design = teachuse.design(kind, **options | changes)
        return fitted_to(design, BOARDS[board], frozen=frozen, surely=True)

    ways = NoRoomError(teachuse.design(kind, **options), Site(BOARDS[board], frozen=frozen)).ways
    assert ways
    with pytest.raises(NoRoomError):
        fit(board)
    for words in map(str.split, ways):
        names = [flag[2:].replace("-", "_") for flag in words[::2]]
        fit(**{"board": board} | dict(zip(names, words[1::2], strict=True)))


def test_the_advice_allows_for_what_the_tools_found():
    design, site = teachuse.design("perceptron", inputs=64, lanes=8), Site(STICK)
    cells, blocks = site.needs(design)

    def first(counted):
        return NoRoomError(design, site, counted).ways[0]

    assert first(None) == first(Needs(cells - 100, blocks)) == "--lanes 2"
    assert first(Needs(cells + 100, blocks)) == "--lanes 1"
    assert first(Needs(cells + 400, blocks)) == "--board icebreaker"
    assert first(Needs(cells, blocks + 20)) == "--board icebreaker"


def test_where_nothing_would_fit_nothing_is_promised():
    design = teachuse.design("perceptron", inputs=4_096, classes=1_000)
    with pytest.raises(NoRoomError, match="Try a smaller design") as refused:
        fitted_to(design, STICK, surely=True)
    assert "would fit" not in str(refused.value)
    assert pickle.loads(pickle.dumps(refused.value)).needs == refused.value.needs


def test_an_encoder_takes_room():
    x = (np.random.default_rng(0).lognormal(0, 2, (400, 8)) * 10_000).round()
    network = teachuse.train(np.c_[x, x[:, 0] > 10_000], kind="perceptron", epochs=1).network
    module = Module.of(network, with_encoder=True, lanes=1)
    plain, encoding = (Site(STICK, stage=s).needs(module.design) for s in (None, module.stage))
    assert 400 < encoding.cells - plain.cells < 900  # one like it is synthesised in 514 LUTs


@pytest.mark.parametrize(
    ("failures", "may_fit", "tries"), [(2, True, 3), (SEEDS, True, SEEDS), (2, False, 1)]
)
def test_a_failed_placement_is_tried_again_if_the_cells_are_there(
    tmp_path, monkeypatch, failures, may_fit, tries
):
    routes = []

    def place(flow, folder, seed):
        routes.append(flow.route)
        if seed <= failures:
            raise TooLargeError(1_065, 5, may_fit)
        return Routed(1_065, 390, 5, 0, 0, 100)

    monkeypatch.setattr(Flow, "place_and_route", place)
    (tmp_path / "route.log").touch()
    flow = Flow(None, {}, [], [], [], 12)
    if tries > failures:
        assert flow._placed_in_time(tmp_path).logic_cells == 1_065
    else:
        with pytest.raises(TooLargeError):
            flow._placed_in_time(tmp_path)
    assert [bool(route) for route in routes] == [False] + [True] * (tries - 1)
