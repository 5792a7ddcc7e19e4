import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx
from scipy import stats
from support import EXAMPLES, ROOT, command, fmu

from fmu_components import SimulationError, System, sweep

SOURCE = {"block": "EntitySource", "parameters": {"interarrivalTime": "exponential(rate)", "rate": 1}}
TWO_SOURCES = System({"a": SOURCE, "b": SOURCE}, stop_time=30, step_size=30, record=["a.departures", "b.departures"])


def test_means_and_intervals_over_a_grid_and_seeds():
    result = sweep(TWO_SOURCES, {"a.rate": [1, 3]}, seeds=12)
    assert result.runs["a.departures"][:12].tolist() != result.runs["b.departures"][:12].tolist()
    for row in result.summary:
        counts = result.runs["a.departures"][result.runs["a.rate"] == row["a.rate"]]
        assert (row["a.departures.low"], row["a.departures.high"]) == approx(
            stats.ttest_1samp(counts, 0).confidence_interval()
        )
        assert row["a.departures.mean"] == approx(30 * row["a.rate"], rel=0.15)


def test_results_do_not_depend_on_the_workers():
    expected = sweep(TWO_SOURCES, {"a.rate": [1, 2]}, 3, workers=1).runs.tolist()
    with ThreadPoolExecutor(4) as threads:
        assert sweep(TWO_SOURCES, {"a.rate": [1, 2]}, 3, executor=threads).runs.tolist() == expected
    assert sweep(TWO_SOURCES, {"a.rate": [1, 2]}, 3, workers=3).runs.tolist() == expected


def test_failed_runs_are_reported_and_the_others_kept():
    system = System({"f": {"block": str(ROOT / "tests" / "blocks" / "faulty.py")}}, stop_time=5, step_size=1)
    result = sweep(system, {"f.fault": ["none", "raise", "crash", "nothing"]})
    assert result.runs[["f.fault", "f.y"]].tolist() == [("none", 5), ("nothing", 5)]
    assert [(case["f.fault"], reason[:20]) for case, reason in result.failures] == [
        ("raise", "f failed at time 3: "),
        ("crash", "the worker process d"),
    ]
    with pytest.raises(SimulationError, match="Did you mean 'fault'"):
        sweep(system, {"f.falt": [1]})


def test_the_command_keeps_expressions_whole_and_as_text(tmp_path):
    vary = "interarrivalTime=uniform(1, 1),+2,-time,1 +"
    done = command(
        "sweep", "EntitySource", "--vary", vary, "departureLimit=4:20:16", "--runs", "runs.csv", folder=tmp_path
    )
    with (tmp_path / "runs.csv").open() as file:
        runs = [(row["interarrivalTime"], row["departures"]) for row in csv.DictReader(file)]
    assert runs == [("uniform(1, 1)", "4.0"), ("uniform(1, 1)", "10.0"), ("2", "4.0"), ("2", "5.0")]
    assert done.returncode == 1 and done.stderr.count("error: the run with") == 4
    assert "\n'-time,4,0" in done.stdout


def test_on_a_dask_cluster_with_no_shared_folder(tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "only_here.fmu").write_bytes(fmu("PureDelay").read_bytes())
    arguments = ("sweep", "only_here.fmu", "--input", EXAMPLES / "orders.csv", "--vary", "delayTime=1,2,3")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "workers")}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(_forbid_reading, str(tmp_path / "only_here.fmu"), str(EXAMPLES))
        remote = command(*arguments, "--scheduler", cluster.scheduler_address, folder=tmp_path)
    assert remote.returncode == 0, remote.stderr
    assert remote.stdout == command(*arguments, folder=tmp_path).stdout


def _forbid_reading(*paths):
    import sys

    def audit(event, arguments):
        if event == "open" and str(arguments[0]).startswith(paths):
            raise FileNotFoundError(arguments[0])

    sys.addaudithook(audit)


def test_after_a_failure_only_the_failed_runs_are_done_again(tmp_path):
    arguments = ("sweep", "PureDelay", "--vary", "delayTime=1,-1", "--workers", 1, "-o", "out.csv")
    assert "out.journal.csv holds the other runs" in command(*arguments, folder=tmp_path).stderr
    assert "1 of the 2 runs were taken from" in command(*arguments, folder=tmp_path).stderr


def test_a_list_for_the_lanes_is_one_value():
    done = command(
        "sweep", "PureDelay", "--set", "width=2", "inflow=1", "--vary", "delayTime=[1,2],[3,4]", "--record", "load"
    )
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [[float(row[f"load[{lane}].mean"]) for lane in (1, 2)] for row in rows] == [approx([1, 2]), approx([3, 4])]
