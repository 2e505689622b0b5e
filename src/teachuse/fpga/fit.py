"""Fitting a design to a board, or to what training may use of one."""

from dataclasses import replace
from functools import partial
from typing import Any

from teachuse.errors import FitError
from teachuse.fpga.board import Board
from teachuse.fpga.needs import (
    FULL,
    FULL_WITH_A_SENSOR,
    HOPELESS,
    ROOMY,
    STORE_CELLS,
    Site,
    in_lanes,
)
from teachuse.fpga.refusal import NoRoomError
from teachuse.interface.stage import Stage
from teachuse.nets.base import Design
from teachuse.nets.recipe import Budget


def has_room_for_store(design: Design, board: Board, stage: Stage | None = None) -> bool:
    site, roomy = Site(board, stage=stage), ROOMY * board.chip.logic_cells
    return site.must_save(design) or site.needs(design).cells + STORE_CELLS <= roomy


def is_short_of_blocks(design: Design, board: Board, stage: Stage | None) -> bool:
    return Site(board, stage=stage).needs(design).blocks > board.chip.small_blocks


def fitted_to(
    design: Design,
    board: Board,
    *,
    frozen: bool = False,
    link: bool = True,
    surely: bool = False,
    stage: Stage | None = None,
) -> Design:
    """The design, folded to fit if its lanes were left open. Refuses one that plainly cannot fit.

    With `surely`, for sizing a design that is not built yet, it also refuses a marginal fit.
    """
    site = Site(board, link, stage, frozen)
    design = site.adapted(design)
    if design.lanes is None and not site.holds(design):
        narrowest = in_lanes(design, 1)
        smaller = narrowest if narrowest.costs.cells < design.costs.cells else design
        design = site.folded(design, design.lane_count) or smaller
    full = FULL_WITH_A_SENSOR if board.room else FULL
    if not site.holds(design, full if surely else HOPELESS):
        raise NoRoomError(design, site, for_a_table=surely)
    return design


def budget_for(
    board: Board | None,
    max_bytes: int | None = None,
    prefer: Any = "accuracy",
    stage: Stage | None = None,
) -> Budget:
    """What training may use, beside `stage`."""
    fit = partial(_within, board, max_bytes, stage)
    budget = Budget(max_bytes=max_bytes, prefer=prefer, fit=fit)
    if board is None:
        return budget
    taken = sum(part.block_rams for part in (stage, board.room) if part)
    blocks = max(board.chip.small_blocks - taken, 0)
    return replace(budget, block_rams=blocks, sprams=board.chip.sprams, is_a_board=True)


def _within(
    board: Board | None, max_bytes: int | None, stage: Stage | None, design: Design
) -> Design:
    if max_bytes is not None and design.layout.bytes > max_bytes:
        raise FitError(
            f"this {design.kind} has {design.layout.bytes:,} bytes of state, more than "
            f"--max-bytes {max_bytes}. Raise that, or drop the options that enlarge it."
        )
    return fitted_to(design, board, surely=True, stage=stage).with_core(dsps=0) if board else design
