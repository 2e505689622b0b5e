"""Accuracy that `import` and `from_sklearn` lose, on rows that neither training nor they saw."""

import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
from datasets import TABLES, frame_of, rows_of
from onnx import TensorProto, helper, numpy_helper
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import teachuse
from teachuse import Samples

UNITS = {"relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}
HELD_OUT, IMAGE_EPOCHS, TAUGHT, MOVED = 0.3, 5, 5_000, 3


def imported(mlp: MLPClassifier, data: object, **options: object) -> teachuse.Network:
    """By way of an ONNX file. The last layer's scores need no softmax."""
    nodes, constants, flow = [], [], "x"
    for n, layer in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True)):
        names = [f"weights{n}", f"biases{n}"]
        constants += map(numpy_helper.from_array, (it.astype("f") for it in layer), names)
        nodes.append(helper.make_node("Gemm", [flow, *names], [f"net{n}"]))
        nodes.append(helper.make_node(UNITS[mlp.activation], [f"net{n}"], [flow := f"out{n}"]))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", mlp.n_features_in_])
    scores = helper.make_empty_tensor_value_info(nodes[-2].output[0])
    with tempfile.TemporaryDirectory() as folder:
        graph = helper.make_graph(nodes[:-1], "mlp", [x], [scores], constants)
        onnx.save(helper.make_model(graph), file := Path(folder, "mlp.onnx"))
        return teachuse.import_onnx(file, data, labels=[*mlp.classes_], **options).network


def tables() -> dict[str, list[float]]:
    """The points lost on each table that is all numbers."""
    lost: dict[str, list[float]] = {name: [] for name in [*UNITS, "linear"]}
    for source in TABLES:
        x, y = frame_of(source.read(), source)
        if source.file in ("iris.arff", "iris-decimal-comma.csv") or any(x.dtypes != float):  # noqa: E721
            continue
        x, y = x.dropna(), y[x.notna().all(axis=1)]
        held = np.random.default_rng(0).random(len(y)) < HELD_OUT
        given = x[~held], y[~held]
        for name, found in lost.items():
            last = LogisticRegression()
            if name != "linear":
                last = MLPClassifier((32, 16), name, learning_rate_init=0.01, max_iter=50)
            floating = make_pipeline(StandardScaler(), last.set_params(random_state=0)).fit(*given)
            if name == "linear":
                network = teachuse.from_sklearn(floating, *given).network
            else:
                scaling = {"mean": floating[0].mean_, "std": floating[0].scale_}
                network = imported(last, given[0].assign(y=given[1]), target="y", **scaling)
            right = teachuse.predict(network, x[held]).labels[:, 0] == y[held]
            found.append(100 * (floating.score(x[held], y[held]) - right.mean()))
    return lost


def images(name: str) -> str:
    """Also what the core's rule wins back, once every image has moved sideways."""
    train = teachuse.read_table(Path(os.environ["TEACHUSE_DATA"], name))
    (x, y), (test_x, test_y) = (
        (it.matrix[:, :784], it.columns[-1].numbers.astype(int)) for it in (train, train.test)
    )
    mlp = MLPClassifier((64,), max_iter=IMAGE_EPOCHS, random_state=0).fit(x / np.float32(255), y)
    network = imported(mlp, rows_of(train, np.arange(TAUGHT)), std=255, board="icebreaker")
    model = network.design.model(network.state)  # a pixel's code is the pixel

    def moved(rows: np.ndarray) -> np.ndarray:
        return np.roll(rows.reshape(-1, 28, 28), MOVED, axis=2).reshape(len(rows), -1)

    kept, before = (np.mean(model.use(it).y[:, 0] == test_y) for it in (test_x, moved(test_x)))
    model.run(Samples.teaching(moved(x[:TAUGHT]), y[:TAUGHT, None]))
    after = np.mean(model.use(moved(test_x)).y[:, 0] == test_y)
    return (
        f"{name}: {kept:.2%}, and {mlp.score(test_x / 255, test_y):.2%} in floating point; moved "
        f"{MOVED} pixels, {before:.1%}, and {after:.1%} after {TAUGHT:,} teaches"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for kind, points in tables().items():
        summary = f"mean {np.mean(points):z.2f}, worst {max(points):z.2f}"
        print(f"{kind}, points lost on {len(points)} tables: {summary}", flush=True)
    for folder in ("mnist", "fashion"):
        print(images(folder), flush=True)
