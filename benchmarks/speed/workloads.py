"""A seeded input for each feature, small and large, as files and as arrays."""

import wave
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from inputs import Case
from onnx import TensorProto, helper, numpy_helper, save
from sklearn.neural_network import MLPClassifier

import teachuse
from teachuse import NearestClassifier, NoveltyDetector, SignalClassifier

RATE, LOG_RATE, LOG_WINDOW = 8_000, 100, 128


@dataclass(frozen=True)
class Size:
    name: str
    clips: int  # of one second
    windows: int  # in a log of three axes
    table: Case
    hidden: tuple[int, ...]  # of the network to import


SIZES = (
    Size("small", 24, 48, Case("nearest", 300, 6, 3), (8,)),
    Size("large", 600, 4_800, Case("nearest", 50_000, 24, 6), (64, 32)),
)


@dataclass(frozen=True)
class Example:
    name: str
    path: str
    options: dict[str, Any]  # of `train`
    estimator: Any
    x: np.ndarray
    y: np.ndarray

    @property
    def line(self) -> str:
        flags = (f"--{key} {value}".removesuffix(" True") for key, value in self.options.items())
        return f"train {self.path} {' '.join(flags)}"

    def network(self) -> teachuse.Network:
        return teachuse.train(self.path, **self.options).network

    def in_memory(self) -> object:
        return self.estimator.fit(self.x, self.y)


class Imported(Example):
    """Its estimator is a fitted MLP, which net.onnx holds too."""

    @property
    def line(self) -> str:
        return f"import net.onnx {self.path}"

    def network(self) -> teachuse.Network:
        return teachuse.import_onnx("net.onnx", self.path).network

    def in_memory(self) -> object:
        return teachuse.from_sklearn(self.estimator, self.x, self.y)


def sounds(folder: str, count: int, *, bursts: bool) -> tuple[np.ndarray, np.ndarray]:
    """Noisy tones of three pitches, as arrays and as a folder of WAV files for each pitch."""
    random, labels, t = np.random.default_rng(2027), np.arange(count) % 3, np.arange(RATE) / RATE
    pitches = 400 * (1 + labels[:, None]) * random.uniform(0.8, 1.2, (count, 1))
    loudness = np.exp(-(((t - 0.5) / 0.08) ** 2)) if bursts else 0.02
    tones = 8_000 * loudness * np.sin(2 * np.pi * pitches * t)
    clips = (tones + random.normal(0, 100, tones.shape)).astype("<i2")
    for n, (clip, label) in enumerate(zip(clips, labels, strict=True)):
        Path(folder, f"c{label}").mkdir(parents=True, exist_ok=True)
        with wave.open(f"{folder}/c{label}/{n}.wav", "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(clip.tobytes())
    return clips, labels


def log(path: str, windows: int) -> tuple[np.ndarray, np.ndarray]:
    """Three axes that sway at one of four paces, which changes every four windows."""
    random, labels = np.random.default_rng(2027), np.arange(windows) // 4 % 4
    paces = (1.5 + labels) * random.uniform(0.85, 1.15, windows) / LOG_RATE
    phase = 2 * np.pi * np.cumsum(np.repeat(paces, LOG_WINDOW))[:, None] + np.arange(3)
    samples = (np.sin(phase) + random.normal(0, 0.7, phase.shape)).round(3)
    rows = np.column_stack([samples, np.repeat(labels, LOG_WINDOW)])
    np.savetxt(path, rows, "%.3f,%.3f,%.3f,c%d", header="x,y,z,pace", comments="")
    return samples.reshape(windows, LOG_WINDOW, 3).transpose(0, 2, 1), labels


def write_onnx(path: str, mlp: MLPClassifier) -> None:
    nodes, constants, value = [], [], "x"
    for n, layer in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True)):
        names = [f"weights{n}", f"biases{n}"]
        constants += map(numpy_helper.from_array, map(np.float32, layer), names)
        nodes.append(helper.make_node("Gemm", [value, *names], [f"net{n}"]))
        nodes.append(helper.make_node("Relu", [f"net{n}"], [value := f"unit{n}"]))
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])
        for name, width in (("x", mlp.n_features_in_), (nodes[-2].output[0], mlp.n_outputs_))
    )
    save(helper.make_model(helper.make_graph(nodes[:-1], "mlp", [x], [y], constants)), path)


def examples(size: Size) -> Iterator[Example]:
    """Each writes its files when it is reached."""
    for name, options in (("windows", {"window": 512}), ("events", {"events": True})):
        path, estimator = f"{name}-{size.name}", SignalClassifier(sample_rate=RATE, **options)
        arrays = sounds(path, size.clips, bursts=name == "events")
        yield Example(name, path, options, estimator, *arrays)
    arrays = log("log.csv", size.windows)
    yield Example("log", "log.csv", {"window": LOG_WINDOW}, SignalClassifier(), *arrays)
    size.table.write("rows.csv")
    x, y = size.table.arrays()
    np.savetxt("normal.csv", x, "%.3f", ",")
    yield Example("novelty", "normal.csv", {"novelty": True}, NoveltyDetector(), x, y)
    yield Example("nearest", "rows.csv", {"kind": "nearest"}, NearestClassifier(), x, y)
    mlp = MLPClassifier(size.hidden, learning_rate_init=0.02, tol=0.01, random_state=0).fit(x, y)
    write_onnx("net.onnx", mlp)
    yield Imported("import", "rows.csv", {}, mlp, x, y)
