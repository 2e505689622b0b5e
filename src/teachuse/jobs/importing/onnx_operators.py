"""What each ONNX operator does to the network that has been read so far."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from teachuse.interface.fixed import Floats
from teachuse.jobs.importing.onnx_flow import Flow, UnsupportedError

UNITS = {"Relu": "relu", "Tanh": "tanh", "Sigmoid": "logistic"}
FLOATS = (1, 10, 11, 16)  # TensorProto's FLOAT, FLOAT16, DOUBLE and BFLOAT16
IN_TRAINING = "in training mode; in PyTorch, call eval() before the export"


def applied(name: str, inputs: list[Any], given: dict[str, Any]) -> list[Any]:
    """The outputs of an operator with the attributes `given`, and a Flow among its inputs."""
    flows = [it for it in inputs if isinstance(it, Flow)]
    if name not in OPERATORS:
        raise UnsupportedError("")
    if len(flows) > 1 and name != "Concat":
        raise UnsupportedError("on two tensors that both depend on the input")
    if flows[0] is not inputs[0] and name not in _EITHER_SIDE:
        raise UnsupportedError("with the input in the place of its constants")
    if name not in _AFTER_SCORES and any(flow.stage != "open" for flow in flows):
        raise UnsupportedError("after the scores of the classes")
    if name not in _AFTER_SCORES and not all(flow.is_in_rows for flow in flows):
        raise UnsupportedError("after a Reshape that moves values between rows")
    made = OPERATORS[name](*inputs, **given)
    return made if isinstance(made, list) else [made]


def _add(a: Any, b: Any) -> Flow:
    return a.scaled(offset=b) if isinstance(a, Flow) else b.scaled(offset=a)


def _sub(a: Any, b: Any) -> Flow:
    return a.scaled(offset=-1.0 * b) if isinstance(a, Flow) else b.scaled(-1.0, a)


def _mul(a: Any, b: Any) -> Flow:
    return a.scaled(b) if isinstance(a, Flow) else b.scaled(a)


def _gemm(x: Flow, b: Floats, c: Any = None, **given: Any) -> Flow:
    if given.get("transA"):
        raise UnsupportedError("with transA")
    product = x.times(given.get("alpha", 1) * (b.T if given.get("transB") else b))
    return product if c is None else product.scaled(offset=given.get("beta", 1) * c)


def _batch_norm(x: Flow, *constants: Floats, epsilon: float = 1e-5, **given: Any) -> Flow:
    if given.get("training_mode"):
        raise UnsupportedError(IN_TRAINING)
    scale, bias, mean, variance = (it.reshape(-1, *[1] * (len(x.shape) - 2)) for it in constants)
    return x.scaled(offset=-mean).scaled(scale / np.sqrt(variance + epsilon), bias)


def _dropout(x: Flow, _ratio: Any = None, training: Any = None, **_: Any) -> Flow:
    if training:
        raise UnsupportedError(IN_TRAINING)
    return x


def _cast(x: Flow, to: int, **_: Any) -> Flow:
    if to not in FLOATS and x.stage != "class":
        raise UnsupportedError("to a type that is not floating point")
    return x


def _cast_like(x: Any, like: Any, **_: Any) -> Any:
    if isinstance(x, Flow) and like.dtype.kind != "f":
        raise UnsupportedError("to a type that is not floating point")
    return x if isinstance(x, Flow) else np.asarray(x, float)


def _shaping(change: Callable[..., np.ndarray]) -> Callable[..., Flow]:
    return lambda x, *more, **given: x.reshaped(change(np.empty(x.shape), *more, **given).shape)


def _reshape(like: np.ndarray, shape: np.ndarray, **_: Any) -> np.ndarray:
    return like.reshape([size or like.shape[n] for n, size in enumerate(shape.tolist())])


def _unit(name: str) -> Callable[[Flow], Flow]:
    def after(x: Flow) -> Flow:
        return replace(Flow.entering(x.shape), layers=(*x.layers, x.affine), units=(*x.units, name))

    return after


def _clip(x: Flow, low: Any = None, high: Any = None, **given: Any) -> Flow:
    low, high = given.get("min", low), given.get("max", high)
    if low is None or np.any(low) or (high is not None and np.any(high < np.finfo("f").max)):
        raise UnsupportedError("with limits that are not a Relu's")
    return _unit("Relu")(x)


def _above(x: Flow, limit: Any) -> Flow:
    """A yes or a no for each output. The limit goes into its bias."""
    if x.ends_in_sigmoid:
        x, limit = x.as_scores(), logit(limit)
    if not x.is_in_rows or not np.isfinite(limit).all():
        raise UnsupportedError("with a limit that cannot go into a bias")
    return replace(x.scaled(offset=-1.0 * limit), answers="labels", stage="class")


def _round(x: Flow) -> Flow:
    if not x.ends_in_sigmoid:
        raise UnsupportedError("on what is not a final Sigmoid")
    return _above(x, 0.5)


def _softmax(x: Flow, axis: int = -1) -> Flow:
    x.check_axis(axis)
    if len(x.biases) == 1:
        raise UnsupportedError("on one output, which makes it a constant")
    return replace(x.as_scores(), rivals=True)


def _argmax(x: Flow, axis: int = 0, **_: Any) -> Flow:
    if x.stage == "open":
        x.check_axis(axis)
    if x.stage == "class":
        raise UnsupportedError("on answers, and not on scores")
    return replace(x.as_scores(), stage="class", rivals=True)


def _of_scores(x: Flow, **_: Any) -> Flow:
    """For what keeps scores in their order."""
    if x.stage != "scores" and not x.ends_in_sigmoid:
        raise UnsupportedError("before the scores of the classes")
    return x.as_scores()


def _zip_map(x: Flow, **given: Any) -> Flow:
    return replace(x.as_scores(), labels=next(iter(given.values())))


def _pick(data: Any, places: Any, axis: int) -> Flow:
    """Labels by the class's number, or some of the columns."""
    if isinstance(places, Flow):
        if places.stage != "class" or places.labels:
            raise UnsupportedError("with an index that is not the class")
        return replace(places, labels=data.ravel().tolist())
    data.check_within_rows(axis)
    return data.picked(lambda it: it.take(places, axis))


def _extract(data: Any, places: Any) -> Flow:
    return _pick(data, places if isinstance(places, Flow) else places.ravel(), -1)


def _slice(x: Flow, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Flow:
    cuts = [slice(None)] * len(x.shape)
    for n, axis in enumerate(range(len(starts)) if axes is None else axes):
        x.check_within_rows(axis)
        cuts[axis] = slice(starts[n], ends[n], None if steps is None else steps[n])
    return x.picked(lambda it: it[*cuts])


def _transpose(x: Flow, perm: list[int] | None = None) -> Flow:
    if not perm or perm[0]:
        raise UnsupportedError("that moves the batch")
    return x.picked(lambda it: it.transpose(perm))


def _concat(*parts: Any, axis: int) -> Flow:
    if not all(isinstance(it, Flow) and it.layers is parts[0].layers for it in parts):
        raise UnsupportedError("that joins branches")
    for part in parts:
        part.check_axis(axis)
    weights, biases = map(np.hstack, zip(*(part.affine for part in parts), strict=True))
    shape, mixed = (parts[0].shape[0], len(biases)), any(part.mixed for part in parts)
    return replace(parts[0], shape=shape, weights=weights, biases=biases, mixed=mixed)


def _linear(x: Flow, given: dict[str, Any], *transforms: str) -> Flow:
    if (transform := given.get("post_transform", "NONE")) not in ("NONE", *transforms):
        raise UnsupportedError(f"with the post_transform {transform}")
    weights = np.reshape(given["coefficients"], (-1, len(x.biases))).T
    return x.times(weights).scaled(offset=given.get("intercepts", 0))


def _linear_classifier(x: Flow, **given: Any) -> list[Flow]:
    scores = replace(_linear(x, given, "LOGISTIC", "SOFTMAX").as_scores(), rivals=True)
    labels = given.get("classlabels_strings") or given.get("classlabels_ints")
    return [replace(scores, stage="class", labels=labels), scores]


OPERATORS: dict[str, Callable[..., Any]] = {
    "Gemm": _gemm,
    "MatMul": Flow.times,
    "Add": _add,
    "Sub": _sub,
    "Mul": _mul,
    "Div": lambda x, by: x.scaled(1 / by),
    "BatchNormalization": _batch_norm,
    "Scaler": lambda x, offset=0, scale=1: x.scaled(offset=np.negative(offset)).scaled(scale),
    "Identity": lambda x: x,
    "Dropout": _dropout,
    "Cast": _cast,
    "CastLike": _cast_like,
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Reshape": _shaping(_reshape),
    "Flatten": _shaping(lambda like, axis=1: like.reshape(math.prod(like.shape[:axis]), -1)),
    "Squeeze": _shaping(lambda like, axes=None: like.squeeze(None if axes is None else (*axes,))),
    "Unsqueeze": _shaping(lambda like, axes: np.expand_dims(like, (*axes,))),
    "Concat": _concat,
    "Slice": _slice,
    "Transpose": _transpose,
    **{name: _unit(name) for name in UNITS},
    "Clip": _clip,
    "Max": lambda a, b: _clip(a, b) if isinstance(a, Flow) else _clip(b, a),
    "Greater": _above,
    "GreaterOrEqual": _above,
    "Round": _round,
    "Softmax": _softmax,
    "LogSoftmax": _softmax,
    "ArgMax": _argmax,
    "Log": _of_scores,
    "Exp": _of_scores,
    "Normalizer": _of_scores,
    "ZipMap": _zip_map,
    "ArrayFeatureExtractor": _extract,
    "Gather": lambda data, places, axis=0: _pick(data, places, axis),
    "LinearClassifier": _linear_classifier,
    "LinearRegressor": lambda x, **given: replace(_linear(x, given), answers="numbers"),
}
_EITHER_SIDE = {"Add", "Sub", "Mul", "Max", "CastLike", "Concat", "ArrayFeatureExtractor", "Gather"}
_AFTER_SCORES = {
    *("Identity", "Cast", "Shape", "Reshape", "Flatten", "Squeeze", "Unsqueeze"),
    *("ArgMax", "Log", "Exp", "Normalizer", "ZipMap", "ArrayFeatureExtractor", "Gather", "Slice"),
}
