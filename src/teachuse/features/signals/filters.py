"""The filters of a front end. Each gives one whole number for each sample."""

import cmath
import math
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from teachuse.interface.fixed import Floats, Format

MOST_TAPS = 9
MANTISSA_BITS, MOST_SHIFT = 6, 15
FRACTION_BITS = 5  # of a resonator's state
DROPPED_BITS = 3  # of those, from its output
LOG_BITS = 4  # of fraction, so a step of a logarithm is 0.38 dB
GAIN_BITS = 3  # so that a count over a short window can still fill its code


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Taps(Parameters):
    """A short FIR filter with no multiplier: Σ weights[k] · u[n - k · dilation] - threshold.

    u is `channel`, plus `sign` times `other`. Before a recording starts, u is its first value.
    """

    shape: Literal["taps"] = "taps"
    channel: NonNegativeInt
    other: NonNegativeInt = 0
    sign: Literal[-1, 0, 1] = 0
    weights: tuple[Literal[-1, 1, 2], ...] = Field(min_length=1, max_length=MOST_TAPS)
    dilation: int = Field(default=1, ge=1, le=4_096)
    threshold: int = Field(default=0, ge=-(1 << 30), le=1 << 30)

    @property
    def span(self) -> int:
        """How many samples back it reaches."""
        return (len(self.weights) - 1) * self.dilation

    def range(self, sample: Format) -> tuple[int, int]:
        """The least and the greatest output."""
        weights = [weight * sign for weight in self.weights for sign in (1, self.sign)]
        up, down = sum(w for w in weights if w > 0), sum(w for w in weights if w < 0)
        low, high = up * sample.low + down * sample.high, up * sample.high + down * sample.low
        return low - self.threshold, high - self.threshold


class Coefficient(NamedTuple):
    """mantissa / 2^shift. A product with it is rounded down."""

    mantissa: int
    shift: int

    @classmethod
    def near(cls, value: float) -> Self:
        shift = min(MANTISSA_BITS - math.frexp(value)[1], MOST_SHIFT)
        return cls(min(max(round(value * 2**shift), 1), 2**MANTISSA_BITS - 1), shift)

    @property
    def value(self) -> float:
        return self.mantissa / 2**self.shift


class Band(Parameters):
    """A band-pass filter: Chamberlin's state-variable resonator. For each sample,

        low += tuning · band;  band += tuning · (u - low - damping · band)

    and the output is band >> DROPPED_BITS. u is the channel's sample << FRACTION_BITS. That form
    is unstable near half the sample rate, so a band above a quarter is `mirrored`: its u is the
    change since the last sample, negated at odd samples. A recording starts at rest: low is the
    first u, band is 0, and the first change is 0.
    """

    shape: Literal["band"] = "band"
    channel: NonNegativeInt
    mirrored: bool = False
    tuning: Coefficient
    damping: Coefficient

    @model_validator(mode="after")
    def _check(self) -> Self:
        for mantissa, shift in (self.tuning, self.damping):
            if not (0 < mantissa < 1 << MANTISSA_BITS and 0 <= shift <= MOST_SHIFT):
                raise ValueError(
                    f"a coefficient is a mantissa of 1 to {2**MANTISSA_BITS - 1} and a shift of "
                    f"0 to {MOST_SHIFT}, not {mantissa} and {shift}"
                )
        tuning, damping = self.tuning.value, self.damping.value
        if tuning * (tuning + 2 * damping) >= 4:
            raise ValueError(
                f"a band with tuning {tuning:g} and damping {damping:g} is unstable: "
                "tuning · (tuning + 2 · damping) must be below 4"
            )
        return self

    @classmethod
    def at(cls, channel: int, centre: float, width: float) -> Self:
        """`centre` and the -3 dB `width` are in cycles a sample, up to 0.5."""
        tuning = Coefficient.near(2 * math.sin(math.pi * min(centre, 0.5 - centre)))
        # The poles' product is 1 - tuning · damping.
        damping = min(max(-math.expm1(-2 * math.pi * width) / tuning.value, 1 / 32), 1.9)
        damping = min(damping, 0.9 * (4 - tuning.value**2) / (2 * tuning.value))
        mirrored = centre > 0.25
        return cls(
            channel=channel, mirrored=mirrored, tuning=tuning, damping=Coefficient.near(damping)
        )

    @property
    def centre(self) -> float:
        """In cycles a sample."""
        centre = math.asin(self.tuning.value / 2) / math.pi
        return 0.5 - centre if self.mirrored else centre

    def gains(self, frequencies: Floats) -> Floats:
        """From a sample to the output, at these cycles a sample."""
        f, q = self.tuning.value, self.damping.value
        z = np.exp(-2j * np.pi * (0.5 - frequencies if self.mirrored else frequencies))
        response = f * (1 - z) / (1 + (f * f + f * q - 2) * z + (1 - f * q) * z * z)
        response = response * (1 + z) if self.mirrored else response
        return np.abs(response) * 2 ** (FRACTION_BITS - DROPPED_BITS)

    def peaks(self, swing: int) -> tuple[int, int]:
        """Bounds on |band| and on |u - low - damping · band|, if u's samples span `swing`.

        Each is the sum, over the input and the three roundings, of its size times the L1 norm of
        its impulse response. A constant input gives nothing, so only half the swing counts.
        """
        f, q = self.tuning.value, self.damping.value
        plain, once, twice = _norms(f, q)
        drive = (swing if self.mirrored else swing / 2) + 1
        band = drive * f * once + f * plain + once
        high = drive * twice + once + f * plain + q * once
        return math.ceil(band), math.ceil(high)


def _norms(tuning: float, damping: float) -> list[float]:
    """Bounds on the L1 norms of (1 - 1/z)^k over a resonator's two poles, for k of 0, 1 and 2.

    Partial fractions are close for poles far apart, and a cascade of the two for poles together.
    """
    mean = 1 - tuning * (tuning + damping) / 2
    half_gap = tuning * cmath.sqrt((tuning + damping) ** 2 / 4 - 1)
    poles = [(abs(p), abs(1 - p)) for p in (mean + half_gap, mean - half_gap)]
    alone = [1 / (1 - radius) for radius, _ in poles]
    with_zero = [1 + reach / (1 - radius) for radius, reach in poles]
    norms = [alone[0] * alone[1], with_zero[0] * alone[1], with_zero[0] * with_zero[1]]
    for k in range(3 if half_gap else 0):
        tails = sum(reach**k * radius ** (2 - k) / (1 - radius) for radius, reach in poles)
        norms[k] = min(norms[k], 1 + tails / abs(2 * half_gap))
    return norms


Pool = Literal["count", "magnitude", "level"]


class Feature(Parameters):
    """A filter's outputs y over one window become a value v, and then a code.

    `count`: how many y are above 0. `level`: Σ y. `magnitude`: the logarithm of S = 1 + Σ |y|,
    which is the place of S's top bit followed by its next LOG_BITS bits.
    The code is ((v << GAIN_BITS) >> shift) - offset, clipped.
    """

    filter: Annotated[Taps | Band, Field(discriminator="shape")]
    pool: Pool = "magnitude"
    shift: int = Field(default=GAIN_BITS, ge=0, le=47)
    offset: int = Field(default=0, gt=-(1 << 56), lt=1 << 56)
