"""Reading an ONNX file as a dense network. It needs the `onnx` extra."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx.reference import ReferenceEvaluator

from teachuse.errors import InputError
from teachuse.jobs.importing.dense import Dense
from teachuse.jobs.importing.onnx_flow import Flow, UnsupportedError
from teachuse.jobs.importing.onnx_operators import OPERATORS, UNITS, applied
from teachuse.nets.base import MAX_INPUTS
from teachuse.tables.table import listed, spell
from teachuse.util.files import read_file

DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
# Exporters leave these to be worked out on constants, though no layer may use them.
ON_CONSTANTS = {
    *("Constant", "ConstantOfShape", "Expand"),
    *("Sqrt", "Reciprocal", "Neg", "Pow", "ReduceL2", "ReduceProd"),
}
TAKEN = "teachuse imports dense layers with Relu, Tanh or Sigmoid between them."


def read_onnx(path: Path) -> Dense:
    try:
        model = onnx.load_model_from_string(read_file(path))
    except DecodeError:
        model = None
    if model is None or not model.graph.node or not model.graph.output:
        raise InputError(f"{path} is not an ONNX model, or is cut short")
    graph, known = model.graph, {*OPERATORS, *ON_CONSTANTS}
    foreign = [n.op_type for n in graph.node if n.op_type not in known or n.domain not in DOMAINS]
    if foreign:
        raise InputError(f"{path} uses {', '.join(dict.fromkeys(foreign))}. {TAKEN}")
    values: dict[str, Any] = {tensor.name: _array(tensor, path) for tensor in graph.initializer}
    inputs = [given for given in graph.input if given.name not in values]
    if len(inputs) != 1:
        names = f" ({listed([given.name for given in inputs])})" * bool(inputs)
        raise InputError(
            f"{path} has {len(inputs)} inputs{names}; export it with one, a row a sample"
        )
    shape = _shape(inputs[0], path)
    values |= {"": None, inputs[0].name: Flow.entering(shape)}
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    for node in graph.node:
        try:
            with np.errstate(all="ignore"):  # a weight that is not finite is refused later
                values |= zip(node.output, _outputs(node, values, opsets, path), strict=False)
        except UnsupportedError as how:
            raise InputError(f"{path} uses {node.op_type} {how}".rstrip() + f". {TAKEN}") from None
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, RuntimeError, StopIteration) as error:
            raise InputError(f"{path} has a {node.op_type} that cannot be read: {error}") from None
    return _dense([values.get(output.name) for output in graph.output], shape[1:], path)


def _array(tensor: Any, path: Path) -> np.ndarray:
    folder = path.parent.resolve()
    for place in (entry.value for entry in tensor.external_data if entry.key == "location"):
        if not (file := (folder / place).resolve()).is_relative_to(folder) or not file.is_file():
            raise InputError(f"{path} keeps weights in {place}, which must be a file beside it")
    try:
        array = onnx.numpy_helper.to_array(tensor, str(folder))
    except (ValueError, TypeError, KeyError, OSError, onnx.checker.ValidationError) as error:
        raise InputError(f"{path}: the weights {tensor.name!r} cannot be read: {error}") from None
    return array if array.dtype.kind in "biuOSU" else array.astype(float)


def _shape(given: Any, path: Path) -> tuple[int, ...]:
    """With a batch first, of one row unless the file fixes it."""
    sizes = [size.dim_value for size in given.type.tensor_type.shape.dim]
    batch, *row = sizes if len(sizes) > 1 else [1, *sizes]
    if not row or min(row) < 1 or math.prod(row) > MAX_INPUTS:
        raise InputError(f"{path} must fix the size of a row, at {MAX_INPUTS:,} inputs or fewer")
    return max(batch, 1), *row


def _outputs(node: Any, values: dict[str, Any], opsets: dict[str, int], path: Path) -> list[Any]:
    inputs = [values[name] for name in node.input]
    given = {it.name: _decoded(onnx.helper.get_attribute_value(it)) for it in node.attribute}
    if any(isinstance(it, Flow) for it in inputs):
        return applied(node.op_type, inputs, given)
    if node.op_type == "Constant" and "value" in given:
        return [_array(given["value"], path)]
    feeds = {name: values[name] for name in node.input if name}
    # Given a node alone, the evaluator would take it as of the newest opset.
    named = onnx.helper.make_empty_tensor_value_info
    graph = onnx.helper.make_graph([node], "", [*map(named, feeds)], [*map(named, node.output)])
    made = ReferenceEvaluator(graph, opsets).run(None, feeds)
    return [it.astype(float) if it.dtype.kind == "f" else it for it in map(np.asarray, made)]


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decoded, value))
    return value.decode() if isinstance(value, bytes) else value


def _dense(outputs: list[Any], shape: tuple[int, ...], path: Path) -> Dense:
    flows = [it.as_scores() if it.ends_in_sigmoid else it for it in outputs if isinstance(it, Flow)]
    if not flows:
        raise InputError(f"{path} has no output that depends on its input")
    flow = max(flows, key=lambda it: (bool(it.labels), it.stage == "class", it.stage != "open"))
    layers = (*flow.layers, flow.affine)
    if not all(np.isfinite(part).all() for layer in layers for part in layer):
        raise InputError(f"{path} has a weight that is not a finite number")
    if not all(np.array_equal(it.affine.weights, layers[-1].weights) for it in flows):
        raise InputError(f"{path} has outputs from different layers; export it with one")
    if len(units := list(dict.fromkeys(flow.units))) > 1:
        raise InputError(f"{path} uses {' and '.join(units)}; the hidden units must be of one kind")
    names = [spell(it) if isinstance(it, float) else str(_decoded(it)) for it in flow.labels or []]
    return Dense(layers, UNITS[units[0]] if units else "", flow.answers, names or None, shape)
