"""ART1's and the Kohonen map's purity, and a Hopfield net's recall, with default settings."""

import numpy as np
from datasets import Source
from speed.measuring import heading, row

import teachuse

CLUSTERINGS = [
    ("art1", "iris.data", {}),
    ("art1", "optdigits.tra", {}),
    ("kohonen", "iris.data", {"clusters": 3}),
    ("kohonen", "iris.data", {"clusters": 8}),
    ("kohonen", "optdigits.tra", {"clusters": 10}),
    ("kohonen", "optdigits.tra", {"grid": "6x6"}),
]
LETTERS, PIXELS, COPIES = Source("caracteres-limpo.csv"), 63, 60  # A to E, J and K come first


def purity() -> None:
    heading("Clusters", "Kind", "Table", "Most clusters", "Purity")
    for kind, file, options in CLUSTERINGS:
        table = Source(file).read()
        training = teachuse.train(table, kind=kind, target=table.names[-1], **options)
        clusters = training.network.design.cluster_count
        row(kind, file, str(clusters), f"{training.train.purity:.2f}")


def recalled(letters: np.ndarray, learning: str) -> str:
    network = teachuse.train(letters, kind="hopfield", learning=learning).network
    model, clean, shares = network.design.model(network.state), letters.repeat(COPIES, 0), []
    for noise in (0.1, 0.2):
        flipped = np.random.default_rng(0).random(clean.shape).argsort() < round(noise * PIXELS)
        answers = model.use(np.where(flipped, -clean, clean))
        shares.append(((answers.y == (clean > 0)) & ~answers.undecided).all(axis=1).mean())
    return "{:.0%} ({:.0%})".format(*shares)


def recall() -> None:
    heading("Exact recall with 10% (20%) of the pixels flipped", "Letters", "hebb", "margin")
    letters = np.column_stack([c.numbers for c in LETTERS.read().columns[:PIXELS]]).astype(int)
    for count in (3, 5, 7):
        row(str(count), *(recalled(letters[:count], rule) for rule in ("hebb", "margin")))


if __name__ == "__main__":
    purity()
    recall()
