"""Default teachuse beside scikit-learn on the same splits: python benchmarks/accuracy.py [KIND]"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas
from datasets import TABLES, Source, frame_of
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Perceptron
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import teachuse

RIVALS = {
    "perceptron": (teachuse.PerceptronClassifier, Perceptron),
    "ntuple": (teachuse.NTupleClassifier, RandomForestClassifier),
}


def standardised(classifier: Any) -> Any:
    columns = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, StandardScaler(), classifier)


def splits(source: Source) -> Iterator[tuple[pandas.DataFrame, Any, pandas.DataFrame, Any]]:
    """The given test file five times, or else five folds, repeated for a small table."""
    x, y = frame_of(source.read(), source)
    if source.test:
        yield from [(x, y, *frame_of(source.read(source.test), source))] * 5
        return
    folds = RepeatedStratifiedKFold(n_repeats=4 if len(y) < 1_000 else 1, random_state=1)
    for train, test in folds.split(x, y):
        yield x.iloc[train], y[train], x.iloc[test], y[test]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    ours, theirs = RIVALS[sys.argv[1] if len(sys.argv) > 1 else "perceptron"]
    print(f"| Table | teachuse | {theirs.__name__} | Lead |\n|---|---|---|---|")
    for source in TABLES:
        scores = [
            [
                model.fit(x, y).score(test_x, test_y)
                for model in (ours(random_state=seed), standardised(theirs(random_state=seed)))
            ]
            for seed, (x, y, test_x, test_y) in enumerate(splits(source))
        ]
        a, b = 100 * np.mean(scores, axis=0)
        print(f"| {source.file} | {a:.1f} | {b:.1f} | {a - b:+.1f} |", flush=True)
