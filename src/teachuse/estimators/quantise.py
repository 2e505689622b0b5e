"""`from_sklearn`: a fitted linear model or MLP as integer neurons."""

from dataclasses import replace
from typing import Any

import numpy as np

from teachuse import nets
from teachuse.errors import InputError
from teachuse.estimators.classifiers import target_for
from teachuse.estimators.dense_models import framed_like, quantiser_of
from teachuse.features.fitting import EncoderOptions, fit_encoder
from teachuse.features.rules import Scaled
from teachuse.fpga.board import Board
from teachuse.fpga.boards import find_board
from teachuse.interface.fixed import Format, round_half_up
from teachuse.interface.state import State
from teachuse.jobs.importing.boards import on_board, refusal
from teachuse.jobs.importing.formats import PRECISIONS
from teachuse.jobs.importing.quantising import MAX_LOSS
from teachuse.jobs.importing.result import Quantised
from teachuse.network import Network
from teachuse.tables.readers.arrays import table_from_arrays
from teachuse.tables.table import Caution

LINEAR_BITS = (8, 12, 16)


def from_sklearn(
    classifier: Any,
    X: Any,
    y: Any = None,
    *,
    input_bits: int | None = None,
    weight_bits: int | None = None,
    max_loss: float = MAX_LOSS,
    board: Any = None,
) -> Quantised:
    """`classifier` is a linear classifier or regressor or an MLP, alone or after scalers.

    `X` sets the inputs' ranges. Unless bits are given, it gets those that keep it within
    `max_loss`. That and `board` are as for `import_onnx`.
    """
    board, is_open = find_board(board) if board else None, input_bits is weight_bits is None
    if hasattr(classifier, "decision_function") and hasattr(classifier, "classes_"):
        if is_open:
            return _on(board, _narrowest(classifier, X, y, max_loss))
        bits = (LINEAR_BITS[0] if given is None else given for given in (input_bits, weight_bits))
        return _on(board, _as_threshold_units(classifier, X, y, *bits))
    fixed = None
    if not is_open:
        if input_bits is not None and not 2 <= input_bits <= 16:
            raise InputError(f"input_bits is {input_bits}, but it should be from 2 to 16")
        usual = PRECISIONS[0]
        fixed = usual._replace(input_bits=input_bits or usual.input_bits, weight_bits=weight_bits)
    return replace(quantiser_of(classifier, X, y), board=board).run(max_loss, [], fixed)


def _narrowest(classifier: Any, X: Any, y: Any, max_loss: float) -> Quantised:
    tried = []
    for bits in LINEAR_BITS:
        done = _as_threshold_units(classifier, X, y, bits, bits)
        if (changed := 100 * (1 - (done.agreement or 0))) <= max_loss:
            return done
        tried.append((changed, done))
    changed, done = min(tried, key=lambda it: it[0])
    note = f"at best {changed:.2f}% of its answers change, and --max-loss is {max_loss:g}"
    return replace(done, notes=[Caution(note)])


def _on(board: Board | None, done: Quantised) -> Quantised:
    if not board:
        return done
    if not (design := on_board(done.network.design, board)):
        raise refusal(done.network.design, board)
    return replace(done, network=replace(done.network, design=design), board=board.name)


def _as_threshold_units(
    classifier: Any, X: Any, y: Any, input_bits: int, weight_bits: int
) -> Quantised:
    values = np.asarray(X, float)
    names = [str(name) for name in X.columns] if hasattr(X, "columns") else None
    table = table_from_arrays(values, names=names)
    target = target_for(table, classifier.classes_, getattr(y, "name", None))
    fitted = fit_encoder(table, [target], {}, EncoderOptions(code_bits=max(input_bits, 2), room=1))
    encoder, x = fitted.encoder, fitted.x
    if np.isnan(values).any():
        raise InputError("X has missing values; fill them first")
    scales = [(r.offset, r.step) if isinstance(r, Scaled) else (0, 1) for r in encoder.inputs]
    offset, step = np.array(scales).T

    def decide(rows: np.ndarray) -> np.ndarray:
        return np.asarray(classifier.decision_function(framed_like(X, rows))).reshape(len(rows), -1)

    # Probing, unlike reading coef_, takes in whatever scalers come before it.
    probes = decide(offset + np.vstack([np.zeros(len(step)), np.diag(step)]))
    biases, weights, y_true = probes[0], probes[1:] - probes[0], decide(values)
    linear = (values - offset) / step @ weights + biases
    if not np.allclose(linear, y_true, atol=1e-3 * np.abs(y_true).max()):
        raise InputError("this classifier's decision_function is not linear in the columns of X")

    factor = Format(weight_bits, signed=True).high / (np.abs(weights).max() or 1)
    state: State = {
        "weights": round_half_up(weights.T * factor).astype(np.int64),
        "biases": round_half_up(biases[:, None] * factor).astype(np.int64),
    }
    bias = Format.holding(int(state["biases"].min()), int(state["biases"].max()), signed=True)
    design = nets.design(
        "tlu",
        inputs=encoder.width,
        classes=len(biases) if len(biases) > 1 else None,
        input_bits=x.bits,
        signed=x.signed,
        bipolar=x.bipolar,
        weight_bits=weight_bits,
        bias_bits=max(weight_bits, bias.bits),
    )
    network = Network(design, state, encoder)
    ours = classifier.classes_[design.model(state).use(encoder.codes(table, x)).y[:, 0]]
    theirs = classifier.predict(X)
    before, after = [
        None if y is None else float(np.mean(p == np.ravel(y))) for p in (theirs, ours)
    ]
    return Quantised(network, float(np.mean(ours == theirs)), before, after)
