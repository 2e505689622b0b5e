"""The estimators beside scikit-learn and wisardpkg, on MNIST with pixel > 64."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from measuring import figure, heading, row, timed
from sklearn.linear_model import Perceptron

import teachuse
from teachuse import NTupleClassifier, PerceptronClassifier

COLUMNS = "Input", "Passes", "Accuracy", "Fit, s", "Predict, ms", "Fit lead", "Predict lead"


class Wisard:
    n_iter_ = 1

    def fit(self, x: list[list[int]], y: list[str]) -> None:
        self.net = import_module("wisardpkg").Wisard(40)
        self.net.train(x, y)

    def predict(self, x: list[list[int]]) -> list[str]:
        return self.net.classify(x)


class Race:
    """Each entry's lead is over the first."""

    def __init__(self, title: str) -> None:
        mnist = teachuse.read_table(Path(os.environ["TEACHUSE_DATA"]) / "mnist")
        assert mnist.test and mnist.matrix is not None and mnist.test.matrix is not None
        self.x, self.test = mnist.matrix > 64, mnist.test.matrix > 64
        self.y, self.y_true = mnist.columns[-1].numbers, mnist.test.columns[-1].numbers
        self.first: tuple[float, float] | None = None
        heading(title, "Estimator", *COLUMNS)

    def enter(self, name: str, estimator: Any, given_as: str, runs: int = 3) -> None:
        if given_as == "lists":  # all that wisardpkg takes; making them is not timed
            x, test = (bits.view(np.uint8).tolist() for bits in (self.x, self.test))
            y = self.y.astype(str).tolist()
        else:
            x, test, y = self.x.astype(given_as), self.test.astype(given_as), self.y
        fit, _ = timed(estimator.fit, x, y, runs=runs)
        predict, answers = timed(estimator.predict, test, runs=runs if given_as == "lists" else 15)
        self.first = self.first or (fit, predict)
        row(
            name,
            given_as,
            str(estimator.n_iter_),
            f"{np.mean(np.array(answers, int) == self.y_true):.1%}",
            fit,
            1e3 * predict,
            f"{figure(self.first[0] / fit)}×",
            f"{figure(self.first[1] / predict)}×",
        )


def main() -> None:
    race = Race("Perceptrons, one pass")
    race.enter("scikit-learn", Perceptron(max_iter=1, tol=None), "float32")  # pyright: ignore
    for given_as in ("float32", "uint8", "bool"):
        race.enter("teachuse", PerceptronClassifier(epochs=1), given_as)

    race = Race("Perceptrons, default settings")
    race.enter("scikit-learn", Perceptron(), "float32", runs=1)
    for given_as in ("float32", "uint8"):
        race.enter("teachuse", PerceptronClassifier(), given_as)

    race = Race("N-tuple nets")
    race.enter("wisardpkg, 40-bit tuples", Wisard(), "lists")
    for given_as in ("float32", "uint8"):
        race.enter("`tables=8`", NTupleClassifier(epochs=1, tables=8), given_as)
    race.enter('`prefer="speed"`', NTupleClassifier(epochs=1, prefer="speed"), "uint8")
    race.enter("default size", NTupleClassifier(epochs=1), "uint8")
    race.enter("default size and passes", NTupleClassifier(), "uint8", runs=1)
