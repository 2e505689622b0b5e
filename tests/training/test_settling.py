import numpy as np
import pandas
import pytest

import teachuse

WINDOW = 256


def motor(samples, seed, swing=1_500, wobble=0):
    random, time = np.random.default_rng(seed), np.arange(samples)
    turn = 0.317 * time + random.uniform(0, 2 * np.pi)
    x, y = swing * np.sin(turn) + wobble * np.sin(0.05 * time), swing * np.cos(turn)
    log = pandas.DataFrame({"ax": x, "ay": y, "az": 16_384})
    return (log + random.normal(0, 200, (samples, 3))).astype(int)


def flagged(network, log):
    return teachuse.predict(network, log).labels[:, 0] == "novel"


@pytest.fixture(scope="module")
def network():
    options = {"window": WINDOW, "sample_rate": 500, "board": "icebreaker"}
    return teachuse.train(motor(40_000, 0), novelty=True, **options).network


def test_a_healthy_first_window_is_seldom_novel(network):
    assert sum(flagged(network, motor(WINDOW, seed))[0] for seed in range(1, 31)) <= 3


@pytest.mark.parametrize("fault", [{"swing": 2_500}, {"swing": 0}, {"wobble": 1_500}], ids=str)
def test_a_fault_from_the_first_sample_is_flagged_at_once(network, fault):
    assert flagged(network, motor(4 * WINDOW, 1, **fault)).all()


def test_a_small_bank_keeps_the_band_that_the_machine_hums_in():
    options = {"window": WINDOW, "sample_rate": 500, "features": 8}
    small = teachuse.train(motor(40_000, 0), novelty=True, **options).network
    assert flagged(small, motor(4 * WINDOW, 1, swing=0)).all()


def test_a_long_recording_has_about_the_false_alarms_asked_for(network):
    assert 0.002 < flagged(network, motor(200_000, 1)).mean() < 0.025


def test_a_slow_sensor_has_a_roomy_store_beside_all_its_features(network):
    assert network.design.capacity >= 256 and network.design.inputs == 30
