"""Which models a row suits, and rows that users write."""

import re
from pathlib import Path

import numpy as np
import pytest

import teachuse
from teachuse.errors import InputError
from teachuse.gateware.sensors.base import Wanted
from teachuse.gateware.sensors.registry import find_sensor
from teachuse.interface.fixed import Format

PAGE = Path(__file__).parents[3] / "docs" / "register-sensors.md"
EXAMPLE = re.findall(r"```toml\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[0]


def found(name, rate=50, **scales):
    wanted = Wanted(tuple(scales), Format(16, signed=True), rate, tuple(scales.values()))
    return find_sensor(str(name), wanted, 12e6)


def test_channels_ranges_and_rate_are_chosen():
    setting = found("mpu6050:g", gyro_z=65.5, AccX=8192, accel_y=4096).setting
    assert [(s.at, s.shift) for s in setting.sources] == [(0x47, 0), (0x3B, 1), (0x3D, 0)]
    assert {(0x1C, 0x10), (0x1B, 0x08), (0x19, 19), (0x1A, 4)} <= set(setting.writes)
    assert (0x1C, 0x18) in found("mpu6050:16g", ax=1).setting.writes


@pytest.mark.parametrize(
    ("name", "model", "advice"),
    [
        ("mpu6050", {"ax": 1000}, "'ax=2048'"),
        ("mpu6050:g,rad/s", {"ax": 8192, "gx": 1024, "gy": 4096}, "'ax=8192,gx=1879.3,gy=1879.3'"),
        ("mpu6050", {"ax": 512}, "1670.7"),
        ("mpu6050", {"ax": 1, "rate": None}, "sample_rate=50"),
        ("mpu6050", {"pressure": 1}, "ax, ay, az"),
        ("adxl345", {"ax": 1, "rate": 60}, "50 or 100 Hz"),
        ("mcp3008", {"ch0": 1, "rate": 48_000}, "at most"),
    ],
)
def test_a_model_that_does_not_suit_is_told_what_would(name, model, advice):
    with pytest.raises(InputError, match=advice):
        found(name, **model)


@pytest.mark.parametrize(
    ("name", "scales", "outcome"),
    [
        ("mpu6050", {"ax": 2048}, "as in mpu6050:g"),
        ("adxl345", {"ax": 2048}, "as in adxl345:g"),
        ("mpu6050:8g", {"ax": 4096}, "as in mpu6050:8g,g"),
        ("mpu6050", {"ax (g)": 2048, "ay": 2048}, "which unit"),
        ("mpu6050", {"ax (m/s^2)": 2048}, "=1670.7'"),
        ("mpu6050:m/s2", {"ax": 2048}, "cannot give"),
        ("mpu6050", {"ax [mg]": 1}, "=2.048'"),
        ("mpu6050:g", {"ax (m/s²)": 2048}, "both g and m/s²"),
        ("mpu6050", {"gx (rad/s)": 131}, "=939.65'"),
        ("mpu6050", {"gx": 2048}, "cannot give"),
        ("mpu6050:furlongs", {"ax": 1}, "no range or unit"),
    ],
)
def test_a_unit_is_never_guessed(name, scales, outcome):
    with pytest.raises(InputError, match=re.escape(outcome)):
        found(name, **scales)


@pytest.mark.parametrize(
    ("name", "scales", "note"),
    [
        ("mpu6050:g", {"ax": 2048}, "in g; range 16g"),
        ("mpu6050", {"Accel X (G)": 4096}, "in g; range 8g"),
        ("mpu6050", {"ax": 1670.7}, "in m/s²; range 2g"),
        ("mpu6050:dps", {"gx": 131}, "in deg/s; range 250dps"),
        ("mpu6050", {"gx [rad/s]": 7505.7}, "in rad/s; range 250dps"),
    ],
)
def test_a_unit_that_is_stated_or_can_only_be_meant_is_taken(name, scales, note):
    assert note in found(name, **scales).setting.notes[-1]


def test_a_log_in_metres_a_second_squared_is_not_taken_for_one_in_g(tmp_path):
    """Its peak is under 8, so `train` chooses 2048, which is also the chip's counts a g."""
    swings = np.random.default_rng(0).uniform(-1, 1, 800) * np.tile(np.repeat([1, 7], 100), 4)
    rows = "".join(f"{x:.6f},{'ab'[n // 100 % 2]}\n" for n, x in enumerate(swings))
    (log := tmp_path / "log.csv").write_text(f"ax,label\n{rows}")
    network = teachuse.train(log, kind="nearest", window=16, sample_rate=50).network
    with pytest.raises(InputError, match=r"which unit.*'ax' at 2048"):
        teachuse.verilog(network, tmp_path / "out", sensor="mpu6050")


def test_sensors_describes_a_file(tmp_path):
    (path := tmp_path / "tilt.toml").write_text(EXAMPLE)
    (row,) = teachuse.sensors(name=path)
    assert row["summary"] == "tilt: ax, ay, az of 16 bits, on I²C at 0x69"
    assert "SDA" in row["text"] and row["problem"] is None
    assert teachuse.sensors(name=f"{path}:4g")[0]["wiring"] == row["wiring"]
    path.write_text(EXAMPLE.replace("0x3D", "0x3C"))
    with pytest.raises(InputError, match="overlap"):
        teachuse.sensors(name=path)


def test_the_manuals_example_loads(tmp_path):
    (path := tmp_path / "tilt.toml").write_text(EXAMPLE)
    assert found(f"{path}:g", ax=8192).program.read[0].send == 0x69 << 1


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"tilt"', '"a\\nb"', "'name'"),
        ('"g"', '"*/ wire"', "plain text"),
        ("0x69", "0xD2", "i2c.address"),
        ("0x3D", "0x3C", "overlap"),
        ("identity", "idenity", "no such key"),
        ("[[groups]]", "[[groups", "not TOML"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, old, new, problem):
    (path := tmp_path / "tilt.toml").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(InputError, match=problem):
        found(path, ax=1)
