"""A front end's features, in an order and with names that a person can read."""

from typing import TYPE_CHECKING

import numpy as np

from teachuse.drawing.panel import Panel, cut
from teachuse.features.signals.events import Events
from teachuse.features.signals.filters import Band, Feature, Taps
from teachuse.features.signals.front_end import FrontEnd
from teachuse.interface.fixed import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

MOST_NAMES, FREQUENCIES = 26, 600
KINDS = ("level", "band", "magnitude", "count")


class Features:
    """By channel, then kind, then the frequency that each responds to most."""

    def __init__(self, front: FrontEnd) -> None:
        stage, self.rate = front.stage, front.sensor.rate
        bank = stage.frames if isinstance(stage, Events) else stage
        self.frequencies = np.geomspace(min(0.5 / bank.window, 0.01), 0.5, FREQUENCIES)
        gains = np.array([_gains(f.filter, self.frequencies) for f in bank.features])
        gains /= gains.max(axis=1, keepdims=True)
        peaks = [
            # A dilated filter peaks many times, and is known by the first.
            f.filter.centre if isinstance(f.filter, Band) else self.frequencies[np.argmax(g > 0.95)]
            for f, g in zip(bank.features, gains, strict=True)
        ]
        keys = [
            (f.filter.channel, KINDS.index(_kind(f)), peak, getattr(f.filter, "threshold", 0))
            for f, peak in zip(bank.features, peaks, strict=True)
        ]
        order = sorted(range(bank.width), key=keys.__getitem__)
        channels = [cut(name, 12) for name in front.sensor.channels]
        self.names = [self._name(bank.features[n], channels, peaks[n]) for n in order]
        self.gains, self._channels = gains[order], [keys[n][0] for n in order]
        # Features × steps: where each is in a row of codes. An event's row ends with its loudness.
        self.places: Ints = np.array(order)[:, None]
        if isinstance(stage, Events):
            self.places = np.arange(stage.width).reshape(-1, stage.steps)[[*order, bank.width]]
            self.names.append("loudness")

    def _name(self, feature: Feature, channels: list[str], peak: float) -> str:
        row = feature.filter
        source = channels[row.channel]
        if isinstance(row, Taps) and row.sign:
            source += "+-"[row.sign < 0] + channels[row.other]
        if isinstance(row, Taps) and len(row.weights) == 1:
            return f"{source} {feature.pool}"
        frequency = float(f"{peak * (self.rate or 1):.{3 if isinstance(row, Band) else 2}g}")
        return f"{source} {_kind(feature)} {frequency:g}{' Hz' if self.rate else '/sample'}"

    def label(self, axes: "Axes", count: int) -> None:
        """The first `count`, from the bottom up, with a line between channels."""
        named = range(0, count, -(-count // MOST_NAMES))  # evenly, or neighbours would overlap
        axes.set_yticks(named, [self.names[n] for n in named], size=8)
        for edge in np.flatnonzero(np.diff(self._channels)):
            axes.axhline(edge + 0.5, color="black", linewidth=0.8)


def _kind(feature: Feature) -> str:
    return "band" if isinstance(feature.filter, Band) else feature.pool


def _gains(row: Taps | Band, frequencies: Floats) -> Floats:
    if isinstance(row, Taps):
        delays = np.arange(len(row.weights)) * row.dilation
        return np.abs(np.exp(-2j * np.pi * np.outer(frequencies, delays)) @ np.array(row.weights))
    return row.gains(frequencies)


def response_panel(front: FrontEnd) -> Panel:
    features = Features(front)
    count, across = len(features.gains), features.frequencies * (features.rate or 1)

    def draw(part: "SubFigure") -> None:
        axes = part.subplots()
        edges = np.geomspace(across[0], across[-1], FREQUENCIES + 1), np.arange(count + 1) - 0.5
        shades = axes.pcolormesh(*edges, features.gains, cmap="Blues", vmin=0, rasterized=True)
        features.label(axes, count)
        unit = "Hz" if features.rate else "cycles a sample"
        axes.set(title="What each filter passes", xscale="log", xlabel=f"frequency ({unit})")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
        part.colorbar(shades, label="share of its greatest gain")

    return Panel(draw, 6.6, 5)
