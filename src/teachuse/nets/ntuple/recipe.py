"""Training n-tuple nets: size, wiring, margin and how long to go on."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from teachuse.errors import FitError
from teachuse.interface.fixed import Ints, ceil_div
from teachuse.interface.ice40 import BLOCK_BITS, SPRAM_BITS, SPRAM_LINES
from teachuse.interface.stream import Samples
from teachuse.nets.ntuple import sizing
from teachuse.nets.ntuple.column_pairs import ColumnPairs, measured_columns
from teachuse.nets.ntuple.design import NTuple
from teachuse.nets.ntuple.pixel_pairs import PixelPairs
from teachuse.nets.ntuple.wiring_search import Search, choose_wiring
from teachuse.nets.recipe import Budget, Example, Lesson, Recipe, Retrain, Run, Verdict
from teachuse.nets.shading import MANY_IMAGES, is_shaded, shows_strokes, shows_texture

LINK_BLOCKS = 4  # block RAMs left for the serial link
WHOLE_TABLE_INPUTS = 14
LOOKUP_BUDGET = {"image": 2_800_000_000, "table": 1_000_000_000}
WIRING_CELLS = 30_000_000  # rows × inputs, or rows × classes, that the wiring is chosen from
IMAGE_ERRORS = 260_000  # looked at in wiring all the tables of an image
# So brief a teaching of many drawings learns as much behind a wiring chosen from a third of those.
BRIEF_EPOCHS, BRIEF_PART = 2, 3
# The margin, as a share of the largest net; and the stochastic update's range, per lookup.
# From following the rows closely, for clean data, to averaging them, for noisy data.
MARGIN_PRESETS = [(0.3, 32), (0.14, 12), (0.55, 96)]
IMAGE_PRESET = (0.135, 14)
# Where images are many the rate falls, and so may start higher.
# Few lookups need a wider margin, and twice the rate.
FALLING_PRESET, FEW_LOOKUPS_PRESET = (0.135, 7), (0.19, 7)
JUDGED_EPOCHS = 5
HALVINGS = 5
FALLING_EPOCHS = 20  # with fewer, a steady rate learns more
STEADY = 1 / 32  # corrections before the first halving, as a share of all teachings
WARPED_LONGER = 3  # times the epochs, at the lower rates: warped grey levels never repeat


def _margin_options(lookups: int, weight_bits: int, preset: tuple[float, int]) -> dict[str, Any]:
    share, draws = preset
    margin = int(share * lookups * (1 << weight_bits - 1))
    # Narrow weights gain nothing from rarer updates, and would learn too slowly.
    span = max(draws * lookups * (1 << weight_bits) // 64, 2 * margin, 1)
    return {"margin": margin, "dice_bits": min(round(np.log2(span)), 24)}


class NTupleRecipe(Recipe[NTuple]):
    changeable = ("lanes", "margin", "dice_bits", "memory")
    keeps_best = False
    learns_from_shifts = True

    def example(self) -> Example:
        return Example.built_in("xor", trace=True)

    def variants(self, budget: Budget) -> list[dict[str, Any]]:
        smaller = [{"prefer": "speed", "max_bytes": most} for most in (32_768, 8_192, 2_048, 512)]
        room = budget.block_rams * BLOCK_BITS // 8 + budget.sprams * SPRAM_LINES * SPRAM_BITS // 8
        return [{}, {"prefer": "speed"}, *(v for v in smaller if v["max_bytes"] < room)]

    def pixel_bits(self, images: np.ndarray, budget: Budget) -> int:
        bits = 4 if is_shaded(images) else 2
        hurried = budget.prefer == "speed" and bits == 2
        # A sample must arrive no slower than it is looked up, and a board must hold its copies.
        room = 16 * (sizing.ONE_BIT_CYCLES if hurried else sizing.CYCLES[budget.prefer])
        if budget.is_a_board:
            room = min(room, BLOCK_BITS * max(budget.block_rams // 20, 1))
        while bits > (1 if budget.prefer == "speed" else 2) and bits * images.shape[1] > room:
            bits //= 2
        return bits

    def design(self, lesson: Lesson) -> NTuple:
        shape, given, rows = lesson.shape, lesson.options, len(lesson.samples)
        if "wires" in given:
            return super().design(lesson)
        if self._is_truth_table(lesson):
            wiring = {"wires": [range(shape["inputs"])], "thresholds": [[1] * shape["inputs"]]}
            whole = {"tables": 1, "tuple_bits": shape["inputs"], "weight_bits": 2, **wiring}
            return self.kind(**shape | whole | given)

        neurons = shape.get("classes") or shape["outputs"]
        widths = [given["weight_bits"]] if "weight_bits" in given else [4, 5, 6]
        if lesson.image:
            bits = shape["input_bits"]
            strokes = shows_strokes(lesson.samples.x, bits)
            size = sizing.for_images(
                rows, lesson.image, neurons, lesson.budget, widths, pixel_bits=bits, strokes=strokes
            )
        else:
            size = sizing.for_table(rows, neurons, lesson.budget, widths)
        size = sizing.overridden(size, given)
        size = size if size.tables > 1 else replace(size, places=(0,))
        preset = IMAGE_PRESET if lesson.image else MARGIN_PRESETS[0]
        margin = _margin_options(size.tables * len(size.places), size.weight_bits, preset)
        unwired = self._within_budget(self.kind(**shape | asdict(size) | margin | given), lesson)
        unwired = self._with_falling_rate(unwired, lesson)
        lesson.budget.fit(unwired)  # to refuse before the wiring, not after
        return self._wired(unwired, lesson)

    def _with_falling_rate(self, design: NTuple, lesson: Lesson) -> NTuple:
        if lesson.epochs and lesson.epochs < FALLING_EPOCHS:
            return design
        rows, fixed = len(lesson.samples), {"dice_bits", "halvings"} & set(lesson.options)
        if fixed or not lesson.image or rows < MANY_IMAGES or design.dice_bits > 24 - HALVINGS:
            return design
        teachings = rows * (lesson.epochs or self._usual_epochs(lesson, design))
        steady = min(round(np.log2(STEADY * teachings)), 24)
        few = design.lookups <= sizing.ONE_BIT_CYCLES
        preset = FEW_LOOKUPS_PRESET if few else FALLING_PRESET
        options = _margin_options(design.lookups, design.weight_bits, preset)
        options |= {"dice_bits": max(options["dice_bits"] - few, 1), "halvings": HALVINGS}
        falling = design.but(**options | {"steady_bits": steady} | lesson.options)
        return falling if falling.layout.bytes <= (lesson.budget.max_bytes or np.inf) else design

    def _within_budget(self, design: NTuple, lesson: Lesson) -> NTuple:
        """Each comparison needs a copy of the sample, so large samples allow fewer."""
        budget = lesson.budget
        while budget.is_a_board and "tuple_bits" not in lesson.options and design.tuple_bits > 1:
            blocks = self._blocks(design, budget)
            if blocks <= budget.block_rams - LINK_BLOCKS:
                break
            design = design.but(tuple_bits=design.tuple_bits - 1)
        return design

    def _blocks(self, design: NTuple, budget: Budget) -> int:
        return design.with_spram(budget.sprams > 0).costs.block_rams

    def _takes_differences(self, design: NTuple, lesson: Lesson) -> bool:
        x = design.x
        is_textured = not x.signed and x.bits <= 8 and shows_texture(lesson.samples.x, x.bits)
        return is_textured and self._has_room_to_subtract(design, lesson.budget)

    def _has_room_to_subtract(self, design: NTuple, budget: Budget) -> bool:
        if not budget.is_a_board:
            return True
        wires, thresholds = (rows.tolist() for rows in design.wiring)
        marks = np.zeros((design.tables, design.tuple_bits), bool).tolist()
        wider = design.but(wires=wires, thresholds=thresholds, differences=marks)
        try:
            budget.fit(wider)
        except FitError:
            return False
        return self._blocks(wider, budget) <= budget.block_rams - LINK_BLOCKS

    def _is_truth_table(self, lesson: Lesson) -> bool:
        """Where most patterns are given, one table of all the inputs holds the very function."""
        inputs, x = lesson.shape["inputs"], lesson.samples.x
        sized = {"tables", "tuple_bits"} & set(lesson.options)
        if sized or lesson.shape["input_bits"] > 1 or inputs > WHOLE_TABLE_INPUTS:
            return False
        neurons = lesson.shape.get("classes") or lesson.shape["outputs"]
        most = lesson.budget.max_bytes
        patterns = len(np.unique((x > 0) @ (1 << np.arange(inputs))))
        # Many repeats mean observations, which may be noisy, rather than a specification.
        specified = len(x) <= 2 * patterns and 2 * patterns > 1 << inputs
        return specified and (most is None or neurons << inputs <= 4 * most)

    def _wired(self, design: NTuple, lesson: Lesson) -> NTuple:
        random, samples = np.random.default_rng(lesson.seed), lesson.samples
        drawings = lesson.image and len(samples) >= MANY_IMAGES and design.input_bits <= 2
        part = BRIEF_PART if drawings and lesson.epochs and lesson.epochs <= BRIEF_EPOCHS else 1
        most = WIRING_CELLS // part // max(design.inputs, 50 * design.neurons)
        rows = np.sort(random.permutation(len(samples))[: np.clip(most, 2_000, 40_000)])
        x = samples.x[rows] if lesson.shifted is None else lesson.shifted(rows, random)
        labels = np.where(samples.skip[rows], -1, samples.target[rows])
        places = np.array(design.places)
        if lesson.image:
            size = sizing.Size(design.tables, design.tuple_bits, design.weight_bits, design.places)
            pairs, share, rate = None, sizing.WINDOW, 0.6
            if self._takes_differences(design, lesson):
                pairs = PixelPairs(lesson.image, design.input_bits, places, random)
                share, rate = sizing.TEXTURE_WINDOW, 0.2
            windows = sizing.windows(x, lesson.image, size, share, random)
            errors = min(6_000, IMAGE_ERRORS // part // design.tables + 200)
            thorough = self._learns_long(design, lesson)
            if thorough or (len(samples) >= MANY_IMAGES and 1 < len(places) < 4):
                errors *= 3  # where there is time, or each is looked at in so few places
            search = Search(design.tuple_bits, places, windows, 32, errors, rate, pairs)
            search = replace(search, redone=0.25 if thorough else 0)
        else:
            search = self._table_search(design, x, lesson.budget, random)
        wires, thresholds, subtracted = choose_wiring(
            x, design.x, labels, design.classes or 2, design.tables, search, lesson.seed
        )
        differences = (subtracted >= 0).tolist() if subtracted.max() >= 0 else None
        return design.but(
            wires=wires.tolist(), thresholds=thresholds.tolist(), differences=differences
        )

    def _table_search(
        self, design: NTuple, x: Ints, budget: Budget, random: np.random.Generator
    ) -> Search:
        tries = int(np.clip(round(np.sqrt(design.inputs) * np.log10(len(x)) / 2.5), 2, 32))
        rate, places = float(np.clip(len(x) / 12_000, 0.15, 1)), np.array(design.places)
        candidates = np.arange(design.inputs - places.max())[None]
        search = Search(design.tuple_bits, places, candidates, tries, 2_000, rate)
        can_pair = len(x) >= sizing.MANY_ROWS and not places.max() and len(measured_columns(x)) > 1
        if not (can_pair and self._has_room_to_subtract(design, budget)):
            return search
        # With more to choose from, it takes more errors to choose well.
        return replace(
            search,
            tries=min(2 * tries, 32),
            errors=int(np.clip(len(x) // 3, 2_000, 5_000)),
            rate=min(rate, 0.7),
            column_pairs=ColumnPairs(x, random),
        )

    def alternatives(self, lesson: Lesson, design: NTuple) -> list[dict[str, Any]]:
        fixed = {"margin", "dice_bits"} & set(lesson.options)
        if fixed or lesson.image or design.tables == 1:
            return []
        return [_margin_options(design.lookups, design.weight_bits, p) for p in MARGIN_PRESETS]

    def epochs(self, lesson: Lesson, design: NTuple) -> int | None:
        longer = WARPED_LONGER if self._learns_long(design, lesson) else 1
        return longer * self._usual_epochs(lesson, design)

    def _learns_long(self, design: NTuple, lesson: Lesson) -> bool:
        """Whether many grey images are warped, at a falling rate."""
        many = lesson.image and len(lesson.samples) >= MANY_IMAGES
        return bool(many and lesson.shifted and design.halvings and design.input_bits > 1)

    def _usual_epochs(self, lesson: Lesson, design: NTuple) -> int:
        rows = len(lesson.samples)
        work = rows * self.work(design)
        most = max(40, min(200, 100_000 // rows)) if lesson.image else 40
        if lesson.image and rows >= MANY_IMAGES and design.lookups <= sizing.ONE_BIT_CYCLES:
            most = 80
        return int(np.clip(LOOKUP_BUDGET["image" if lesson.image else "table"] // work, 3, most))

    def judged_epochs(self, design: NTuple) -> int:
        """Where like rows conflict, one correction moves every table, and may be the last."""
        is_for_a_table = design.tables > 1 and len(design.places) == 1 and not design.halvings
        return JUDGED_EPOCHS * is_for_a_table

    def verdict(self, samples: Samples, run: Run[NTuple], retrain: Retrain) -> Verdict:
        if run.stopped == "converged":
            return super().verdict(samples, run, retrain)
        return Verdict(
            "epochs", f"after {run.epochs} epoch(s); a margin keeps a few weights moving"
        )

    def work(self, design: NTuple) -> int:
        return design.lookups * ceil_div(design.neurons, 16)
