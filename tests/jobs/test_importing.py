"""Networks brought in from ONNX and scikit-learn, against what their makers answer."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from sklearn.datasets import load_diabetes, load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from typer.testing import CliRunner

import teachuse
from teachuse.cli.commands import app
from teachuse.errors import FitError, InputError, ToolError
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.fit import fitted_to
from teachuse.jobs.importing import from_onnx

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

IRIS, DIABETES = load_iris(return_X_y=True, as_frame=True), load_diabetes(return_X_y=True)
RNG = np.random.default_rng(0)
ROWS = RNG.normal([5, -300, 0, 1], [1, 100, 1, 0.01], (300, 4)).astype(np.float32)
W1, B1, W2, B2, W3 = (RNG.normal(size=size) for size in [(4, 6), 6, (6, 3), 3, (6, 6)])
ML = {"domain": "ai.onnx.ml"}
SCALED = [("Sub", ROWS.mean(axis=0)), ("Div", ROWS.std(axis=0))]
FIRST, LAST = [*SCALED, ("Gemm", W1, B1)], ("Gemm", W2, B2)
RELU = [*FIRST, ("Relu",), LAST]
LOGIT = [*FIRST, ("Relu",), ("Gemm", W2[:, :1] - W2[:, :1].mean())]
SQUARE = ("Reshape", np.array([0, 2, 2]))
NORMED = ("BatchNormalization", B1**2 + 1, -B1 / 9, B1 * 2, B1**2 + 1, {"epsilon": 0.3})
SCALER = (
    "Scaler",
    ML | {"offset": ROWS.mean(axis=0).tolist(), "scale": (1 / ROWS.std(axis=0)).tolist()},
)
LINE = ML | {"coefficients": W1[:, :3].T.ravel().tolist(), "intercepts": B2.tolist()}
CLASSIFIERS = {
    "pytorch": [
        *SCALED,
        ("Reshape", np.array([0, 2, -1])),
        ("Flatten",),
        ("Gemm", W1.T, B1, {"transB": 1, "alpha": 0.5, "beta": 2.0}),
        NORMED,
        ("Relu",),
        ("Dropout",),
        ("Gemm", np.eye(6) + W3 / 9),
        ("Relu",),
        ("Gemm", np.eye(6) - W3 / 9),
        ("Relu",),
        ("Gemm", W2 - W2.mean(axis=0)),
        ("LogSoftmax", {"axis": 1}),
    ],
    "keras": [
        *SCALED,
        ("Cast", {"to": TensorProto.FLOAT}),
        ("MatMul", W1),
        ("Add", B1),
        ("Tanh",),
        ("Mul", B1),
        ("MatMul", W2),
        ("Softmax",),
        ("Identity",),
    ],
    "yes or no": [*FIRST, ("Sigmoid",), ("Gemm", W2[:, :1] - W2[:, :1].mean()), ("Sigmoid",)],
    "two scores": [*FIRST, ("Relu",), ("Gemm", W2[:, :2])],
    "named": [
        SCALER,
        ("Gemm", W1, B1),
        ("Relu",),
        LAST,
        ("ArgMax", {"axis": 1}),
        ("ArrayFeatureExtractor", np.array([30, 10, 20]), None, ML),
    ],
    "clamp": [*FIRST, ("Clip", np.array(0.0)), LAST],
    "maximum": [*FIRST, ("Max", np.array(0.0), None), LAST],
    "exp of log_softmax": [*RELU, ("LogSoftmax",), ("Exp",)],
    "permute": [*SCALED, SQUARE, ("Transpose", {"perm": [0, 2, 1]}), ("Flatten",), *RELU[2:]],
    "some columns": [
        *SCALED,
        ("Slice", np.array([1]), np.array([99]), np.array([1])),
        ("Gemm", W1[1:], B1),
        *RELU[3:],
    ],
    "rounded chance": [*LOGIT, ("Sigmoid",), ("Round",)],
    "likely": [
        *LOGIT,
        ("Sigmoid",),
        ("Greater", np.array(0.8)),
        ("Cast", {"to": TensorProto.INT64}),
    ],
    "large logit": [*LOGIT, ("GreaterOrEqual", np.array(1.0)), ("Cast", {"to": TensorProto.FLOAT})],
    "chance of no": [*LOGIT, ("Sigmoid",), ("Sub", np.array(1.0), None)],
    "one sigmoid of three": [*RELU, ("Sigmoid",), ("Gather", np.array(1), {"axis": 1})],
    **{
        f"chance of class {n}": [
            *RELU[:-1],
            ("Gemm", W2[:, :2]),
            ("Softmax",),
            ("Gather", np.array(n), {"axis": 1}),
        ]
        for n in (0, 1)
    },
    "reordered": [*RELU, ("Softmax",), ("Gather", np.array([2, 0, 1]), {"axis": 1})],
    "linear": [SCALER, ("LinearClassifier", LINE | {"classlabels_strings": ["z", "a", "m"]})],
}


def saved(folder, steps, inputs=4, **options):
    """A chain of (operator, constants…, attributes). The input goes first, or where None is."""
    nodes, constants, flow = [], [], "x"
    for n, (operator, *given) in enumerate(steps):
        attributes = given.pop() if given and isinstance(given[-1], dict) else {}
        names = [flow if it is None else f"c{n}_{k}" for k, it in enumerate(given)]
        for name, it in zip(names, given, strict=True):
            if it is not None:
                constants.append(
                    numpy_helper.from_array(it.astype("f" if it.dtype.kind == "f" else "q"), name)
                )
        outputs = [f"t{n}", *["scores"] * (operator == "LinearClassifier")]
        nodes.append(
            helper.make_node(operator, [flow] * (flow not in names) + names, outputs, **attributes)
        )
        flow = outputs[0]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", inputs])
    graph = helper.make_graph(
        nodes, "net", [x], [helper.make_empty_tensor_value_info(flow)], constants
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets), folder / "net.onnx", **options)
    return folder / "net.onnx"


def reference(file):
    answers = ReferenceEvaluator(onnx.load(file)).run(None, {"x": ROWS})[0]
    return answers.reshape(len(ROWS), -1)


def table(y):
    return pd.DataFrame(ROWS, columns=list("abcd")).assign(answer=y)


def predicted(network, rows):
    return teachuse.predict(network, rows).labels[:, 0]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classes_are_those_of_the_reference_evaluator(name, tmp_path):
    y = reference(file := saved(tmp_path, CLASSIFIERS[name]))
    if y.dtype.kind == "f":
        y = y.argmax(axis=1) if y.shape[1] > 1 else (y > 0.5) * 1
    rows = table(y.ravel())
    done = teachuse.import_onnx(file, rows)
    assert len(set(y.flat)) > 1
    assert done.float_accuracy == 1
    assert np.mean(predicted(done.network, rows) == y.ravel().astype(str)) == done.accuracy >= 0.995


@pytest.mark.parametrize(
    "steps",
    [
        [*FIRST, ("Relu",), ("Gemm", 50 * W2[:, :1], B2[:1] + 900), ("Squeeze", np.array([1]))],
        [SCALER, ("LinearRegressor", ML | {"coefficients": B1[:4].tolist(), "intercepts": [7.0]})],
    ],
)
def test_numbers_are_those_of_the_reference_evaluator(steps, tmp_path):
    y = reference(file := saved(tmp_path, steps))[:, 0]
    done = teachuse.import_onnx(file, table(y))
    error = np.sqrt(np.mean((predicted(done.network, table(y)).astype(float) - y) ** 2))
    assert error == pytest.approx(done.error_added, rel=0.05)
    assert error < 0.005 * y.std()
    finer = teachuse.import_onnx(file, table(y), max_loss=0.03)
    assert finer.network.design.input_bits > done.network.design.input_bits
    assert finer.error < done.error / 2
    with pytest.raises(InputError, match="widest numbers still lose"):
        teachuse.import_onnx(file, table(y), max_loss=0)


def test_what_an_exporter_leaves_to_be_worked_out(tmp_path):
    """PyTorch's `view(len(x), -1)` at opset 11, weight_norm, and a batch norm with no scale."""
    text = """<ir_version: 7, opset_import: ["" : 11]>
    net (float[N, 4] x) => (float[N, 3] y)
    <int64 first = {0}, int64 rest = {-1}, int64[1] n = {3}> {
        shape = Shape(x)
        batch = Gather(shape, first)
        rows = Unsqueeze<axes = [0]>(batch)
        columns = Unsqueeze<axes = [0]>(rest)
        size = Concat<axis = 0>(rows, columns)
        flat = Reshape(x, size)
        length = ReduceL2<axes = [0]>(v)
        weights = Div(v, length)
        net = MatMul(flat, weights)
        ones = Expand(one, n)
        y = BatchNormalization(net, ones, ones, mean, variance)
    }"""
    model, v = onnx.parser.parse_model(text), W1[:, :3]
    net = ROWS @ (v / np.linalg.norm(v, axis=0))
    constants = {"v": v, "one": np.array(1), "mean": net.mean(axis=0), "variance": net.var(axis=0)}
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(values.astype("f"), name))
    onnx.save(model, file := tmp_path / "net.onnx")
    y = ((net - net.mean(axis=0)) / net.std(axis=0)).argmax(axis=1)
    assert teachuse.import_onnx(file, table(y)).float_accuracy == 1


def test_scaling_done_outside_the_network_is_folded_in(tmp_path):
    rows = table(reference(saved(tmp_path, RELU)).argmax(axis=1))
    file, mean = saved(tmp_path, RELU[2:]), ",".join(map(str, ROWS.mean(axis=0)))
    done = teachuse.import_onnx(file, rows, mean=mean, std=ROWS.std(axis=0))
    assert done.float_accuracy == 1
    assert np.mean(predicted(done.network, rows) == rows.answer.astype(str)) >= 0.995
    for wrong in ({"mean": "1,2"}, {"mean": "red"}, {"std": np.nan}, {"std": 0}):
        with pytest.raises(InputError, match=f"{next(iter(wrong))}` should be"):
            teachuse.import_onnx(file, rows, **wrong)


def image_net(folder, hidden, peak=0.0):
    """It takes pixels from 0 to 1. Returns its file, and a table of bytes with its answers."""
    rng = np.random.default_rng(1)
    x, first = rng.integers(0, 256, (60, 784)), rng.normal(0, 0.1, (784, hidden))
    last, biases = rng.normal(0, 1, (hidden, 10)), -first.sum(axis=0) / 2
    last[0, 0] += peak
    y = (np.maximum(x / 255 @ first + biases, 0) @ last).argmax(axis=1)
    steps = [("Gemm", first, biases), ("Relu",), ("Gemm", last)]
    return saved(folder, steps, 784), pd.DataFrame(x).add_prefix("p").assign(answer=y)


def test_bytes_for_a_net_that_took_fractions_are_refused(tmp_path):
    file, rows = image_net(tmp_path, 8)
    with pytest.raises(InputError, match="std=255"):
        teachuse.import_onnx(file, rows, target="answer")
    assert teachuse.import_onnx(file, rows, target="answer", std=255).float_accuracy == 1
    assert teachuse.import_onnx(file, rows, target="answer", std=1).float_accuracy < 1


def test_a_board_narrows_the_weights_to_its_spram_or_says_what_would_fit(tmp_path):
    file, rows = image_net(tmp_path, 64, peak=20)
    given = {"target": "answer", "std": 255}
    free = teachuse.import_onnx(file, rows, **given).network.design
    with pytest.raises(FitError):
        fitted_to(free, BOARDS["icebreaker"])
    done = teachuse.import_onnx(file, rows, board="icebreaker", **given)
    design = fitted_to(done.network.design, BOARDS["icebreaker"], surely=True)
    assert (design.weight_bits, design.costs.sprams, done.accuracy) == (16, 4, 1)
    with pytest.raises(FitError, match=r"at most \d units, or `board='icebreaker'`"):
        teachuse.import_onnx(file, rows, board="hx8k", **given)


def test_a_linear_classifier_is_widened_until_it_keeps_its_answers():
    x = np.random.default_rng(0).normal(size=(500, 2)) @ [[1, 1], [0, 0.03]]
    floating = LogisticRegression(C=1e6).fit(x, y := x[:, 1] > x[:, 0])
    assert teachuse.from_sklearn(floating, x, y, weight_bits=8).accuracy_lost > 0.01
    done = teachuse.from_sklearn(floating, x, y, board="icebreaker")
    assert done.accuracy_lost <= 0.005
    assert done.board == "icebreaker"


def test_small_scores_are_scaled_up_so_that_teaching_does_no_harm(tmp_path):
    file = saved(tmp_path, [*RELU, ("Mul", np.array(0.2))])
    rows = table(reference(file).argmax(axis=1))
    done = teachuse.import_onnx(file, rows)
    assert "scores are scaled" in done.notes[0]
    taught = teachuse.teach(done.network, rows).network
    assert np.mean(predicted(taught, rows) == rows.answer.astype(str)) > 0.97


def test_a_far_value_widens_the_numbers_or_is_named_as_the_cause(tmp_path):
    rows = table(reference(file := saved(tmp_path, RELU)).argmax(axis=1))
    rows.loc[0, "a"] = 300
    done = teachuse.import_onnx(file, rows)
    assert done.network.design.input_bits > 12
    assert done.accuracy_lost <= 0.005
    rows.loc[0, "a"] = 1e6
    with pytest.raises(InputError, match="far values"):
        teachuse.import_onnx(file, rows)


def test_labels_are_numbers_or_sorted_or_given(tmp_path):
    y = reference(file := saved(tmp_path, RELU)).argmax(axis=1)
    for labels in (["Z", "a", "b"], ["2", "10", "11"]):
        done = teachuse.import_onnx(file, table(np.array(labels)[y]))
        assert (done.network.encoder.labels, done.float_accuracy) == (labels, 1)
    assert teachuse.import_onnx(file, table(y)[y > 0]).float_accuracy == 1
    shuffled = table(np.array(["b", "c", "a"])[y])
    with pytest.raises(InputError, match="b,c,a"):
        teachuse.import_onnx(file, shuffled)
    with pytest.raises(InputError, match="label for each output"):
        teachuse.import_onnx(file, shuffled[y > 0])
    assert teachuse.import_onnx(file, shuffled, labels="b,c,a").float_accuracy == 1
    assert teachuse.import_onnx(file, ROWS, target="none", labels="b,c,a").agreement >= 0.995


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([*FIRST, ("LeakyRelu",), LAST], "uses LeakyRelu"),
        ([*FIRST, ("Clip", np.array(0.0), np.array(6.0)), LAST], "Clip with limits"),
        ([*FIRST, ("Round",), LAST], "uses Round"),
        ([*FIRST, ("Exp",), LAST], "uses Exp"),
        ([*FIRST, ("Transpose",), LAST], "Transpose that moves the batch"),
        ([*FIRST, ("Slice", np.array([0]), np.array([2])), LAST], "Slice along the batch"),
        ([*RELU, ("Softmax",), ("Gather", np.array([0, 1]), {"axis": 1})], "Gather that leaves"),
        ([*RELU, ("Greater", np.array(0.0)), ("ArgMax", {"axis": 1})], "ArgMax on answers"),
        ([*FIRST, ("Add", None, None)], "Add on two tensors"),
        ([*FIRST, ("Softmax",), LAST], "Gemm after the scores"),
        ([*RELU, ("Softmax", {"axis": 0})], "Softmax along axis 0"),
        ([*FIRST, ("Cast", {"to": TensorProto.INT32}), LAST], "uses Cast"),
        ([*FIRST, ("Relu",), ("Gemm", W3), ("Tanh",), LAST], "Relu and Tanh"),
        ([*FIRST, ("Relu",), *[("Gemm", W3), ("Relu",)] * 4, LAST], "5 hidden layers"),
        ([*FIRST, ("Reshape", np.array([-1, 3])), ("Relu",)], "Relu after a Reshape"),
        ([*FIRST, ("Gemm", W1)], "Gemm that cannot be read"),
        ([*FIRST, ("Gemm", W2 * np.inf)], "not a finite number"),
    ],
)
def test_anything_else_is_refused_by_name(steps, words, tmp_path):
    with pytest.raises(InputError, match=words):
        teachuse.import_onnx(saved(tmp_path, steps), table(np.arange(300) % 3))


def test_wrong_files_and_tables_are_refused(tmp_path, monkeypatch):
    file, rows = saved(tmp_path, RELU), table(np.arange(300) % 3)
    for wrong, words in [
        (rows.drop(columns="a"), "takes 4 inputs.* has 3 columns"),
        (rows.assign(e=1), "has 5 columns"),
        (rows.assign(a="red"), "takes numbers"),
    ]:
        with pytest.raises(InputError, match=words):
            teachuse.import_onnx(file, wrong, target="answer")
    for content in (b"", b"a,b\n1,2\n", file.read_bytes()[:200]):
        file.write_bytes(content)
        with pytest.raises(InputError, match="not an ONNX model"):
            teachuse.import_onnx(file, rows)
    monkeypatch.setattr(from_onnx, "find_spec", lambda name: None)
    with pytest.raises(ToolError, match=r"teachuse\[onnx\]"):
        teachuse.import_onnx(file, rows)


def test_external_weights_come_only_from_beside_the_model(tmp_path):
    file = saved(tmp_path, RELU, save_as_external_data=True, location="w.bin", size_threshold=0)
    rows = table(reference(file).argmax(axis=1))
    assert teachuse.import_onnx(file, rows).float_accuracy == 1
    model, moved = onnx.load(file, load_external_data=False), tmp_path / "below" / "net.onnx"
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = "../w.bin"
    moved.parent.mkdir()
    moved.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="must be a file beside it"):
        teachuse.import_onnx(moved, rows)


def test_the_command_writes_a_model_that_its_core_equals(tmp_path):
    y = reference(file := saved(tmp_path, CLASSIFIERS["pytorch"])).argmax(axis=1)
    table(y).assign(note="x").to_csv(data := tmp_path / "rows.csv", index=False)
    (model := tmp_path / "model.json").write_text("mine")
    words = [*map(str, ["import", file, data, "-o", model]), "--target=answer", "--ignore=note"]
    assert CliRunner().invoke(app, words).exit_code
    assert model.read_text() == "mine"
    assert (
        json.loads(CliRunner().invoke(app, [*words, "--force", "--json"]).stdout)["accuracy"] > 0.99
    )
    said = CliRunner().invoke(app, [*words, "--board=icebreaker", "--mean=0", "--std=1"]).output
    assert "fits icebreaker" in said
    assert "hardly move" in said  # its weights need more bits than that board has room for
    assert "points lost" in CliRunner().invoke(app, words).stdout
    on_chip, in_python = (
        teachuse.teach(model, data, tmp_path / on, on=on) for on in ("compiled", "model")
    )
    assert on_chip.network.to_json() == in_python.network.to_json() != model.read_text()


@pytest.mark.parametrize("units", ["relu", "tanh", "logistic", "identity"])
def test_an_mlp_keeps_its_answers_and_goes_on_learning(units):
    x, y = IRIS
    mlp = MLPClassifier((8,), units, learning_rate_init=0.05, max_iter=100, random_state=0)
    floating = make_pipeline(MinMaxScaler(), StandardScaler(), mlp).fit(x, y)
    done = teachuse.from_sklearn(floating, x, y)
    assert done.float_accuracy == floating.score(x, y)
    assert done.accuracy_lost <= 0.005

    def before_and_after(rows):
        network = done.network
        samples = network.samples(teachuse.read_table(rows.assign(target=y)))
        model = network.design.model(network.state)
        before = model.errors(samples).mean()
        model.run(samples[np.random.default_rng(0).integers(len(y), size=1_500)])
        return before, model.errors(samples).mean()

    before, after = before_and_after(x)
    assert after <= before + 0.02
    before, after = before_and_after(x + np.array([0, 0, 1, 0.4]))
    assert after < before / 2


@pytest.mark.parametrize(
    "regressor",
    [Ridge(), MLPRegressor(hidden_layer_sizes=6, solver="lbfgs", max_iter=20, random_state=0)],
)
def test_a_regressor_is_brought_in(regressor):
    x, y = DIABETES
    floating = make_pipeline(StandardScaler(), regressor).fit(x, y)
    done = teachuse.from_sklearn(floating, x, y)
    assert done.float_error == pytest.approx(np.sqrt(np.mean((floating.predict(x) - y) ** 2)))
    apart = predicted(done.network, x).astype(float) - floating.predict(x)
    assert np.sqrt(np.mean(apart**2)) == pytest.approx(done.difference)
    assert done.difference < 0.005 * y.std()
    assert teachuse.from_sklearn(floating, x, weight_bits=5).difference > 5 * done.difference


def test_other_estimators_are_refused_by_name():
    for estimator, words in [
        (RandomForestClassifier(2).fit(*IRIS), "not RandomForestClassifier"),
        (
            make_pipeline(PolynomialFeatures(), Ridge()).fit(*IRIS),
            "PolynomialFeatures.* not linear",
        ),
        (MLPRegressor(), "not fitted"),
    ]:
        with pytest.raises(InputError, match=words):
            teachuse.from_sklearn(estimator, *IRIS)
