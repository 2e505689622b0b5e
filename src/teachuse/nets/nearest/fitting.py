"""Fitting a projection and prototypes on the host, in floating point.

k-means finds each class's prototypes. The projection whitens the rows' spread about them, and
keeps the directions in which they differ, then those in which the rows vary most, where a class
that comes later is likeliest to differ. Generalised matrix learning vector quantisation (GMLVQ)
then moves both, to widen the margins.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from teachuse.interface.fixed import Floats, Ints
from teachuse.nets.jit import compiled

MOST_INPUTS = 512  # more are first cut to about their leading principal components
LEAST_SPREAD = 0.05  # of the inputs' mean, for an input that hardly varies
K_MEANS_ROUNDS = 5
BATCH, SHARPNESS = 256, 6
PROTOTYPE_RATE, PROJECTION_RATE, MOMENTUM = 0.06, 0.002, 0.9
NUMBERS_AT_ONCE = 1 << 20
BARRED = np.float32(1e30)

# Found for one set of rows and one seed. They are the slow part of a fit to a few wide rows.
Whitenings = dict[tuple[int, float, int], Floats]


class Style(NamedTuple):
    shrinkage: float  # of each input's own spread, which is added as if it were independent noise
    travel: float | None  # the projection's rate × the steps; None for a slow, fixed rate


# The first keeps directions that today's classes do not need, for those that the field will bring.
# The second drops them, and trusts the inputs' correlations less.
STEADY, BOLD = Style(0.1, None), Style(1, 2)


class Fitted(NamedTuple):
    centre: Floats
    projection: Floats  # inputs × dimensions
    prototypes: Floats
    labels: Ints  # of the prototypes, in order

    def projected(self, x: np.ndarray) -> Floats:
        return (x - self.centre) @ self.projection

    def evened(self) -> "Fitted":
        """Rotated, which keeps every distance, so that no one direction takes all of the range of
        the weights or coordinates, and leaves the others to be rounded away.
        """
        from scipy.fft import dct

        turn = np.asarray(dct(np.eye(self.projection.shape[1], dtype=np.float32), 4, norm="ortho"))
        return self._replace(projection=self.projection @ turn, prototypes=self.prototypes @ turn)

    def distances(self, x: np.ndarray, y: Ints) -> tuple[Floats, Floats, Floats]:
        """To the nearest prototype of each row's own class, of another, and of a third."""
        z, (known, starts) = self.projected(x), np.unique(self.labels, return_index=True)
        by_class = np.full((len(z), max(y.max(), known[-1]) + 3), BARRED)
        for rows in np.array_split(
            np.arange(len(z)), len(z) * len(self.labels) // NUMBERS_AT_ONCE + 1
        ):
            less = np.minimum.reduceat(_less_own_square(z[rows], self.prototypes), starts, axis=1)
            by_class[rows[:, None], known] = np.maximum(less + _squares(z[rows])[:, None], 0)
        own = by_class[np.arange(len(z)), y]
        by_class[np.arange(len(z)), y] = BARRED
        return own, *np.partition(by_class, 1, axis=1)[:, :2].T


def fitted(
    x: np.ndarray,
    y: Ints,
    each: int,
    dimensions: int,
    steps: int,
    seed: int,
    style: Style = STEADY,
    known: Whitenings | None = None,
) -> Fitted:
    """At most `each` prototypes for every class in `y`. With no `dimensions`, no projection."""
    random, centre = np.random.default_rng(seed), x.mean(axis=0, dtype=np.float32)
    z, projection = x - centre, np.eye(x.shape[1], dimensions or x.shape[1], dtype=np.float32)
    if dimensions:
        basis = _leading(z, max(dimensions, MOST_INPUTS // 2), random)
        z = z if basis is None else z @ basis
        cluster, key = _clustered(z, y, each, random)[0], (each, style.shrinkage, z.shape[1])
        if key not in (known := {} if known is None else known):
            known[key] = _whitening(z, cluster, style.shrinkage)
        projection = (known[key] @ np.eye(z.shape[1], dimensions)).astype(np.float32)
        z, projection = z @ projection, projection if basis is None else basis @ projection
    cluster, labels = _clustered(z, y, each, random)
    prototypes = _means(z, cluster)
    if steps and labels[0] != labels[-1]:
        rate = (style.travel / steps if style.travel else PROJECTION_RATE) * bool(dimensions)
        turn, prototypes = _refined(z, y, prototypes, labels, steps, rate, random)
        projection = projection @ turn
    return Fitted(centre, projection, prototypes, labels)


def spread(z: Floats, y: Ints) -> Floats:
    """Each row's squared distance to the mean of its class."""
    classes = np.unique(y, return_inverse=True)[1]
    return _squares(z - _means(z, classes)[classes])


def _squares(z: Floats) -> Floats:
    return np.einsum("ij,ij->i", z, z)


def _less_own_square(z: Floats, prototypes: Floats) -> Floats:
    distances = z @ (-2 * prototypes.T)
    distances += _squares(prototypes)
    return distances


@compiled
def _sums(z: Floats, group: Ints, groups: int) -> Floats:
    sums = np.zeros((groups, z.shape[1]), z.dtype)
    for row in range(len(z)):
        total, values = sums[group[row]], z[row]
        for i in range(len(total)):
            total[i] += values[i]
    return sums


def _means(z: Floats, group: Ints) -> Floats:
    sizes = np.bincount(group)
    return _sums(z, group, len(sizes)) / sizes[:, None].astype(np.float32)


def _leading(z: Floats, count: int, random: Generator) -> Floats | None:
    """A basis for the rows, if they have many inputs: two rounds of subspace iteration."""
    if z.shape[1] <= max(MOST_INPUTS, count):
        return None
    basis = random.standard_normal((z.shape[1], count), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(z.T @ (z @ basis))[0]
    return basis


def _clustered(z: Floats, y: Ints, each: int, random: Generator) -> tuple[Ints, Ints]:
    """k-means within each class: each row's cluster, and each cluster's class."""
    cluster, labels = np.zeros(len(y), int), []
    order = np.argsort(y, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(y[order])) + 1):
        members, nearest = z[rows], np.zeros(len(rows), int)
        means = members[random.permutation(len(rows))[:each]]
        for _ in range(K_MEANS_ROUNDS if each > 1 else 0):
            nearest = _less_own_square(members, means).argmin(axis=1)
            nearest = np.unique(nearest, return_inverse=True)[1]  # drops the empty ones
            means = _means(members, nearest)
        cluster[rows] = len(labels) + nearest
        labels += [y[rows[0]]] * len(means)
    return cluster, np.array(labels)


def _whitening(z: Floats, cluster: Ints, shrinkage: float) -> Floats:
    means = _means(z, cluster)
    # From the gaps themselves: the total less `between` can round to a negative spread.
    gaps = z - means[cluster]
    within = (gaps.T @ gaps).astype(float) / len(z)
    between = (means.T * np.bincount(cluster)) @ means / len(z)
    total = within + between
    # Clusters of one row each have no spread, so some of the total always counts.
    size = (np.trace(within) + np.trace(total) / 100) / len(total) or 1
    noise = shrinkage * np.diag(np.diag(within) + LEAST_SPREAD * size)
    white = np.linalg.inv(np.linalg.cholesky(within + noise))
    axes = np.linalg.eigh(white @ (between + total / 10) @ white.T)[1][:, ::-1]
    return white.T @ axes


def _refined(
    z: Floats, y: Ints, start: Floats, labels: Ints, steps: int, rate: float, random: Generator
) -> tuple[Floats, Floats]:
    """GMLVQ: a further square projection, learned at `rate`, and the prototypes after it."""
    prototypes, turn = start.copy(), np.eye(z.shape[1], dtype=np.float32)
    size = 1 if rate else np.sqrt(spread(z, y).mean() / z.shape[1])
    descents = _Descent(prototypes, PROTOTYPE_RATE * size), _Descent(turn, rate)
    first, after = np.searchsorted(labels, y), np.searchsorted(labels, y, "right")
    places, batch = np.arange((after - first).max()), np.arange(min(BATCH, len(z)))[:, None]
    chances = np.bincount(y)[y] ** -0.5  # a rare class has half the handicap of its share
    drawn = random.choice(len(y), (steps, len(batch)), p=chances / chances.sum())
    for step, rows in enumerate(drawn):
        u, turned = z[rows] @ turn, prototypes @ turn
        distances = _less_own_square(u, turned)
        own = np.minimum(first[rows, None] + places, after[rows, None] - 1)
        friend = own[batch[:, 0], distances[batch, own].argmin(axis=1)]
        distances[batch, own] = BARRED
        foe = distances.argmin(axis=1)

        pull, push = u - turned[friend], u - turned[foe]
        near, far = _squares(pull) + 1e-6, _squares(push) + 1e-6
        loss = 1 / (1 + np.exp(SHARPNESS * (far - near) / (far + near)))
        slope = loss * (1 - loss) / (far + near) ** 2
        slopes = np.concatenate([pull * (slope * far)[:, None], push * (-slope * near)[:, None]])
        moved, left = np.concatenate([friend, foe]), 1 - step / steps
        descents[1].step((z[np.concatenate([rows, rows])] - prototypes[moved]).T @ slopes, left)
        descents[0].step(-_sums(slopes, moved, len(prototypes)), left)
    return turn, prototypes @ turn


class _Descent:
    """Gradient descent with momentum, in steps that are scaled by the gradients' mean size."""

    def __init__(self, values: Floats, rate: float) -> None:
        self._values, self._rate, self._velocity = values, rate, np.zeros_like(values)
        self._power, self._steps = 0.0, 0

    def step(self, gradient: Floats, share: float) -> None:
        self._steps += 1
        self._power += (
            float(np.vdot(gradient, gradient)) / gradient.size - self._power
        ) / self._steps
        self._velocity += (1 - MOMENTUM) * (gradient - self._velocity)
        if self._power:
            self._values -= float(self._rate * share / self._power**0.5) * self._velocity
