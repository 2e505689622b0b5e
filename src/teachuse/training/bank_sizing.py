"""Choosing a filter bank's features, and how many, on held-out recordings."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from teachuse.features.signals.bank import Feature, FilterBank
from teachuse.features.signals.candidates import as_candidate, as_feature, cycles_of
from teachuse.features.signals.excerpts import Excerpts
from teachuse.features.signals.filters import Band, Taps
from teachuse.features.signals.selection import Selector, scaled, unscaled
from teachuse.interface.fixed import Flags, Floats, Format, Ints
from teachuse.nets.least_squares import discriminant, ridge
from teachuse.tasks.roles import Roles
from teachuse.tasks.supervised import Supervised
from teachuse.training.dataset import Dataset
from teachuse.training.recorded import Recorded
from teachuse.training.settling import Floor, floors
from teachuse.training.splits import held_out

MOST_FEATURES, FEWEST_FEATURES = 256, 32
MOST_FILTERS, FILTERED_SAMPLES = 600, 600_000_000  # random filters tried, and those × samples
GENERAL_BANDS = 24  # over all channels, where there are no targets to choose by
# Features that tell the known classes apart may miss a later one, so spares get general ones too.
GENERAL_EVERY, BANDS_FOR_SPARES = 4, 8
# A smaller bank is taken if it is all but perfect too, or if it is clearly better.
PERFECT, AS_GOOD, CLEAR_LEAD = 0.995, 0.002, 0.01
TELLING_ROWS = 300  # fewer cannot show an error of 1%, so a smaller bank would win by luck


@dataclass(frozen=True)
class Room:
    """What a bank may take."""

    cycles: float  # for each sample
    admit: Callable[[FilterBank], FilterBank | None]  # with the buffer that it needs, if it fits
    most: int = MOST_FEATURES


class BankSearch:
    """Thousands of candidates are tried on excerpts, and a few are kept."""

    def __init__(
        self,
        source: Recorded,
        window: int,
        hop: int,
        roles: Roles,
        seed: int,
        has_spares: bool = False,
    ) -> None:
        sensor, level = source.sensor, Feature(filter=Taps(channel=0, weights=(1,)), pool="level")
        self._source, self._outline = (
            source,
            FilterBank(
                channels=len(sensor.channels),
                sample=sensor.sample,
                window=window,
                hop=hop,
                features=(level,),
                code=Format(1),
            ),
        )
        self.rows = rows = source.dataset(self._outline)
        self.split = held_out(rows, roles, seed) if rows.task.supervised else None
        assert rows.table.spans
        random = np.random.default_rng(seed)
        excerpts = Excerpts(self._outline, rows.table.spans, rows.rows, rows.classes, random)
        self._general = 0  # so many of the pool's first features are taken on trust
        self._floors: dict[Feature, Floor] = {}
        if rows.task.supervised:
            filters = min(max(FILTERED_SAMPLES // excerpts.length, 50), MOST_FILTERS)
            tried = excerpts.pool().candidates(filters)
            general = excerpts.pool().general(BANDS_FOR_SPARES) if has_spares else []
            general.sort(key=lambda f: (isinstance(f.filter, Band), f.pool != "level"))
            self._general = len(general)
        else:
            tried = []
            general = excerpts.pool().general(max(GENERAL_BANDS // len(sensor.channels), 3))
        if rows.task.learns_scale:  # the levels come first, as the inputs that may drift
            general.sort(key=lambda feature: feature.pool != "level")
            self._floors = floors(general, self._outline, rows, random)
        self._pool = [*map(as_candidate, general), *tried]
        self._pool = list(dict.fromkeys(self._pool)) if self._general else self._pool
        self._values, self._places = excerpts.values(self._pool), excerpts.places
        self._ranked = cache(self._rank)
        self._feature = cache(lambda place: as_feature(self._pool[place]))

    @cached_property
    def _targets(self) -> Floats:
        task = self.rows.task
        assert isinstance(task, Supervised)
        return task.as_vectors(self.rows.y_true[self._places])

    @cached_property
    def _selector(self) -> Selector:
        return Selector(self._values, self._targets)

    def _held(self, fold: int | None) -> Flags:
        """Among the excerpts' windows. None if a fold would leave too few."""
        none = np.zeros(len(self._places), bool)
        held = (
            self.split.folds[fold].held[self._places] if self.split and fold is not None else none
        )
        return held if (~held).sum() > 1 else none

    def _rank(self, cycles: float, fold: int | None) -> Ints:
        costs = np.array(list(map(cycles_of, self._pool)), float)
        if not self.split:
            return self._most_general_first()
        # Cost matters only as far as it is cycles, and not memory, that will run out.
        scarcity = np.clip(costs.mean() * MOST_FEATURES / cycles - 1, 0, 1)
        best = self._selector.ranked(MOST_FEATURES, self._held(fold), costs**scarcity)
        general = np.arange(min(self._general, len(best) // (GENERAL_EVERY - 1)))
        mixed = np.insert(best, (general + 1) * (GENERAL_EVERY - 1), general)
        return np.array(list(dict.fromkeys(mixed)))[:MOST_FEATURES]

    def _most_general_first(self) -> Ints:
        """Levels and spreads; then each channel's loudest band, as a spread misses some tones."""
        features, turns = list(map(as_feature, self._pool)), Counter[int]()
        keys = np.array([int(feature.pool != "level") for feature in features])
        for place in np.argsort(-self._values.mean(axis=0), kind="stable"):
            if isinstance(band := features[place].filter, Band):
                turns[band.channel] += 1
                keys[place] += turns[band.channel]
        return np.argsort(keys, kind="stable")

    def _bank(self, chosen: Ints, code: Format) -> FilterBank:
        chosen = np.sort(chosen)  # the model is quicker with like filters side by side
        features, values = list(map(self._feature, chosen)), self._values[:, chosen]
        if self.rows.task.learns_scale:
            coded = unscaled(features, values, code, self._outline.window)
            features = tuple(
                self._floors[old].under(new, code) if old in self._floors else new
                for old, new in zip(features, coded, strict=True)
            )
        else:
            features = scaled(features, values, code)
        return self._outline.model_copy(update={"features": features, "code": code})

    def _largest(self, room: Room, admitted: Callable[[Room, int], FilterBank | None]) -> int:
        ranked = self._ranked(room.cycles, None)[: room.most]

        def is_too_many(count: int) -> bool:
            try:
                return admitted(room, count) is None
            except ValueError:  # past a limit of the core
                return True

        if not is_too_many(len(ranked)):
            return len(ranked)
        return bisect_left(range(1, len(ranked) + 1), True, key=is_too_many)

    def _score(self, room: Room, count: int) -> float:
        """Of a linear net on held-out windows, whose features were chosen without them."""
        assert self.split
        wanted, got, classes = [], [], self.rows.task.has_classes and self.rows.y_true.shape[1] == 1
        for number, fold in enumerate(self.split.folds):
            kept, scored = ~self._held(number), fold.scored[self._places]
            x, y = self._values[:, self._ranked(room.cycles, number)[:count]], self._targets
            if classes:
                net = discriminant(x[kept], y[kept].argmax(axis=1), y.shape[1])
            else:
                net = ridge(x[kept], y[kept])
            wanted.append(y[scored])
            got.append(net.nets(x[scored]))
        wanted, got = np.concatenate(wanted), np.concatenate(got)
        if classes:
            return float(np.mean(wanted.argmax(axis=1) == got.argmax(axis=1)))
        return float(1 - np.mean((wanted - got) ** 2) / (self._targets.var(axis=0).mean() or 1))

    def best(self, rooms: list[Room], code: Format) -> Dataset | None:
        """The rows of the best bank; None if no bank fits the first room.

        The others are tighter, and preferred where they cost no accuracy.
        """

        @cache
        def admitted(room: Room, count: int) -> FilterBank | None:
            return room.admit(self._bank(self._ranked(room.cycles, None)[:count], code))

        sizes = [(room, self._largest(room, admitted)) for room in rooms]
        room, count = sizes[0]
        if not count:
            return None
        why = f"the best {count} of {len(self._pool):,} features" if self.split else ""
        smaller = [size for size in sizes[1:] if size[1]]
        if len(self._places) >= TELLING_ROWS:
            smaller += [(room, n) for n in (count // 4, count // 2) if n >= FEWEST_FEATURES]
        if smaller and self.split and self.split.folds:
            full = self._score(room, count)
            for size in smaller:
                score = self._score(*size)
                if score >= max(PERFECT, full - AS_GOOD) or score > full + CLEAR_LEAD:
                    why = f"the best {size[1]} of {len(self._pool):,} features, which validate "
                    why += f"as well as {count} ({score:.1%} and {full:.1%})"
                    room, count = size
                    break
        bank = admitted(room, count)
        assert bank
        dataset = self._source.dataset(bank)

        @cache
        def codes_without(fold: int) -> Ints:
            chosen = self._ranked(room.cycles, fold)[:count]
            codes = self._source.rows(self._bank(chosen, code)).matrix
            assert codes is not None
            return codes[dataset.rows]

        return replace(dataset, codes_without=codes_without, why=why)
