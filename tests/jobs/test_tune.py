import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import LocalCluster

import teachuse
from teachuse.errors import FitError, InputError, ToolError
from teachuse.jobs.tuning import workers
from teachuse.jobs.tuning.front import Candidate, preferred, spread_over
from teachuse.progress import Progress

QUICK = {"kinds": ["perceptron", "adaline"], "routes": 0, "epochs": 5}


@pytest.fixture
def table(csv):
    x = np.random.default_rng(0).integers(100, size=(100, 2))
    return csv(np.column_stack([x, x[:, 0] > x[:, 1]]).tolist(), "a,b,y")


def figures(tuning):
    return [{**c.to_dict(), "model": c.model.name} for c in tuning.front]


def test_the_front_is_routed_and_its_models_are_saved(cli, table, tmp_path):
    options = ["--kind", "perceptron", "--routes", 1, "--jobs", 2, "--epochs", 5]
    report = cli("tune", table, "--board", "hx8k", "-o", "found", *options, "--json").json
    (best,) = report["front"]
    assert best["routed"]
    assert best["validation_accuracy"] == max(
        c["validation_accuracy"] for c in report["candidates"]
    )
    assert best["samples_per_second"] == best["clock_mhz"] * 1e6 / best["cycles_per_use"]
    assert teachuse.load(tmp_path / best["model"]).design.lanes == best["options"]["lanes"]
    assert (tmp_path / "found" / "front.png").stat().st_size > 10_000
    assert (
        f"{best['core_cells']:,}"
        in cli("tune", table, "--board", "hx8k", "-o", "found", *options).out
    )


def test_nothing_beats_a_design_on_the_front_and_all_else_is_matched(table, tmp_path, monkeypatch):
    tuning = teachuse.tune(table, tmp_path / "found", jobs=1, **QUICK)
    front, every = (
        np.array([c.objectives for c in part]) for part in (tuning.front, tuning.candidates)
    )
    assert 1 < len(front) < len(every)
    assert all((front >= objectives).all(axis=1).any() for objectives in every)
    assert not any(((every >= v).all(axis=1) & (every > v).any(axis=1)).any() for v in front)
    monkeypatch.setattr("teachuse.jobs.tuning.front.SACRIFICE", 1)
    small = teachuse.tune(table, tmp_path / "found", jobs=1, prefer="size", **QUICK)
    assert small.ran == 0
    assert small.preferred.cells < tuning.preferred.cells


@pytest.mark.parametrize(("prefer", "number"), [("accuracy", 0), ("speed", 1), ("size", 2)])
def test_the_preferred_design_is_near_the_best_score_and_is_routed_first(prefer, number):
    network = teachuse.new("perceptron", inputs=2)
    rows = [(0.99, 900, 12), (0.98, 800, 48), (0.97, 500, 12), (0.8, 100, 96)]
    front = [Candidate(network, {}, "accuracy", score, None, *cost) for score, *cost in rows]
    assert preferred(front, prefer) is front[number]
    assert spread_over(front, 1, prefer) == [front[number]]


def test_an_interrupted_search_repeats_nothing_but_new_rows_are_searched_anew(table, tmp_path):
    class Impatient(Progress):
        done = 0

        def advance(self, units):
            self.done += units
            if self.done == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        teachuse.tune(table, tmp_path / "found", jobs=1, progress=Impatient(), **QUICK)
    resumed = teachuse.tune(table, tmp_path / "found", jobs=1, **QUICK)
    assert (resumed.reused, resumed.ran) == (3, 5)
    assert figures(resumed) == figures(teachuse.tune(table, tmp_path / "whole", jobs=1, **QUICK))
    table.write_text(table.read_text() + "1,2,0\n")
    assert teachuse.tune(table, tmp_path / "found", jobs=1, **QUICK).reused == 0


def test_a_cluster_that_loses_a_worker_finds_the_same_front(table, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, ThreadPoolExecutor() as pool:
        address = cluster.scheduler_address
        search = pool.submit(teachuse.tune, table, tmp_path / "far", scheduler=address, **QUICK)
        busy = []
        while not busy:
            assert not search.done(), search.result()
            time.sleep(0.01)
            tasks = list(cluster.scheduler.tasks.values())
            busy = [t.processing_on for t in tasks if "trained" in str(t.key) and t.processing_on]
        cluster.workers[busy[0].name].process.process._process.kill()
        found = search.result()
        assert "remove-worker" in json.dumps(cluster.scheduler.get_events("all"), default=str)
    assert figures(found) == figures(teachuse.tune(table, tmp_path / "near", jobs=1, **QUICK))


def test_a_search_that_cannot_be_done_says_why(table, csv, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no column 'z'"):
        teachuse.tune(table, tmp_path, target="z", jobs=1)
    with pytest.raises(FitError, match="does not fit"):
        teachuse.tune(table, tmp_path, board="icestick", kinds=["mlp"], epochs=1, jobs=1)
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.1)
    with pytest.raises(ToolError, match="no Dask scheduler"):
        teachuse.tune(table, tmp_path, scheduler=f"inproc://{tmp_path.name}")


def test_test_rows_are_read_as_train_reads_them(csv, tmp_path):
    rows = "".join(f"{n // 10},{n % 10}7;{'low' if n < 50 else 'high'}\n" for n in range(100))
    data = csv("level;y\n" + rows)
    later = csv("level;y\n8,577;high\n1,577;low\n", name="later.csv")
    options = {"routes": 0, "jobs": 1, "test": later}
    tuning = teachuse.tune(data, tmp_path / "found", kinds=["perceptron"], **options)
    assert tuning.front[0].test == teachuse.train(data, test=later).test.accuracy == 1
    with pytest.raises(InputError, match="no such file"):
        teachuse.tune("unread.csv", tmp_path / "found", test=tmp_path / "typo.csv")
