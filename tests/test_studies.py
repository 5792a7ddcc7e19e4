import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import EXAMPLES, block, command, network

from fmu_components import InputError, System, fit, simulate, sweep

CHAIN = EXAMPLES / "supply_chain" / "system.toml"
FILLING = System({"d": {"block": "PureDelay", "parameters": {"inflow": 3}}}, stop_time=10, step_size=1)


def test_four_echelons_have_one_lead_time():
    settings = {"record": ["to_*.load"], "stop_time": 1}
    assert simulate(CHAIN, {"lead_time": 2.5}, **settings)[0].tolist() == (0, 25, 25, 25, 25)
    assert simulate(CHAIN, {"to_shop.delayTime": 1, "lead_time": 3}, **settings)[0].tolist() == (0, 10, 30, 30, 30)
    with pytest.raises(InputError, match=r"parameters\.lead has no effect"):
        simulate(FILLING, {"lead": 2}, parameters={"lead": 1})


def test_wildcards():
    split = System({"d": {"block": "PureDelay", "parameters": {"nOutflows": 2}}}, stop_time=1)
    names = simulate(split, record=["d.load", "d.splitOutflow[?]", "*.l*"]).dtype.names
    assert names == ("time", "d.load", "d.splitOutflow[1]", "d.splitOutflow[2]")
    with pytest.raises(InputError, match="matches no output"):
        simulate(split, record=["*.lood"])


@pytest.mark.parametrize(
    ("settings", "load", "outflow"),
    [({}, 6.5625, 2.25), ({"warm_up": 1.5, "output_interval": 5}, 62.25 / 8.5, 22.5 / 8.5)],
)
def test_statistics_over_time(settings, load, outflow):
    system = System(**{**vars(FILLING), "record": ["d.load", "d.outflow"], **settings})
    (row,) = sweep(system, {"d.delayTime": [2.5]}, statistics=["mean", "min", "max", "last"], workers=1).runs
    assert [row["mean(d.load)"], row["mean(d.outflow)"]] == approx([load, outflow])
    assert [row["min(d.load)"], row["max(d.load)"], row["d.load"]] == approx([3 * settings.get("warm_up", 0), 7.5, 7.5])


def test_a_journal_serves_only_the_same_system_and_files(tmp_path):
    def load(rate):
        (tmp_path / "in.csv").write_text(f"time,d.inflow\n0,{rate}\n")
        system = System(**{**vars(FILLING), "input": tmp_path / "in.csv"})
        return sweep(system, journal=tmp_path / "journal.csv", workers=1).runs["d.load"][0]

    assert [load(1), load(2), load(1)] == approx([1, 2, 1]) and (tmp_path / "journal.csv").read_text().count("\n") == 3


def test_a_delay_is_found_in_one_noisy_log_with_dates_and_gaps(tmp_path):
    def supply(minutes):  # nearly periodic, so there are many false minima
        return 70 + 8 * np.sin(np.maximum(minutes, 0) / 2) + 3 * np.sin(np.maximum(minutes, 0) / 11)

    minutes = np.arange(0, 150, 0.5)
    far = supply(minutes - 17.37) + np.random.default_rng(1).normal(0, 0.4, len(minutes))
    stamps = np.datetime64("2024-01-31T23:00:00") + (minutes * 60).astype("timedelta64[s]")
    lines = [f"{t},{u},{'' if i % 50 == 7 else y},4" for i, (t, u, y) in enumerate(zip(stamps, supply(minutes), far))]
    (tmp_path / "log.csv").write_text("\n".join(["Stamp,Near [°C],Far [°C],Battery", *lines]))
    options = "--column Near=u --compare Far=y --time-unit min --interpolate --step-size 0.5 -o fit.csv --plot fit.png"
    values = "--set init=SteadyState interpolate=true --find delayTime=0:60"
    done = command("fit", "DelayFixed", "--input", "log.csv", *options.split(), *values.split(), folder=tmp_path)
    delay, error, residual = map(float, re.findall(r"\d+\.\d+", done.stdout))
    assert delay == approx(17.37, abs=0.03) and 0.004 < error < 0.02 and residual == approx(0.4, rel=0.12)
    with (tmp_path / "fit.csv").open() as file:
        row = list(csv.DictReader(file))[120]
    assert row["date"] == "2024-02-01 00:00:00" and float(row["y.fitted"]) == approx(supply(60 - 17.37), abs=0.15)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG") and not done.stderr


def test_two_parameters_from_uneven_measurements():
    random = np.random.default_rng(2)
    times = np.sort(random.uniform(0, 20, 80))
    outflow = 12.5 * stats.gamma.cdf(times, 3, scale=6.3 / 3) + random.normal(0, 0.1, len(times))
    system = System({"d": {"block": "DelayN", "parameters": {"n": 3}}}, step_size=5)
    result = fit(system, {"d.delayTime": (0, 30), "d.inflow": (0, 100)}, {"time": times, "d.outflow": outflow})
    for name, value in {"d.delayTime": 6.3, "d.inflow": 12.5}.items():
        assert abs(result.values[name] - value) < 3 * result.errors[name] < 0.02 * value
    assert result.rms["d.outflow"] == approx(0.1, rel=0.2)


def test_a_fit_says_what_it_cannot_tell(caplog):
    table = {"time": range(8), "u": [1, 5, 2, 8, 3, 9, 4, 7], "y": [0, 0, 0, 1, 5, 2, 8, 3]}
    result = fit("DelayFixed", {"delayTime": (0, 6)}, input=table, step_size=1)
    assert 2 < result.values["delayTime"] <= 3 and result.rms["y"] == 0 and "do not settle delayTime" in caplog.text
    fit(FILLING, {"d.delayTime": (1, 2)}, {"time": [5, 6], "d.load": [9, 9]})
    assert "d.delayTime lies at an end of its range" in caplog.text
    with pytest.raises(InputError, match="no effect"):
        fit("DelayFixed", {"u": (0, 6)}, input=table)


def test_statistics_miss_no_entity():
    queue = network(
        "s => v",
        s=block("EntitySource", interarrivalTime="exponential(0.9)"),
        v=block("EntityService", delayTime="exponential(1)"),
    )
    system = replace(queue, stop_time=3000, warm_up=100.3, record=["v.size", "v.meanSize", "v.maxSize"])
    (row,) = sweep(system, statistics=["last", "mean", "max"], workers=1).runs
    assert [row["mean(v.size)"], row["max(v.size)"]] == approx([row["v.meanSize"], row["v.maxSize"]], rel=1e-9)


@pytest.mark.parametrize("warm_up", [None, 0.37])
def test_the_mean_of_a_flow_is_what_has_flowed(warm_up):
    chain = network("d => e", d=block("DelayN", n=1, delayTime=0.2, initialValue=100), e=block("PureDelay"))
    record = ["d.outflow", "d.meanOutflow", "e.inflow"]
    system = replace(chain, stop_time=1000, step_size=1, warm_up=warm_up, record=record)
    (row,) = sweep(system, statistics=["mean"], workers=1).runs
    since = warm_up or 0
    assert row.tolist()[1:] == approx([100 * np.exp(-since / 0.2) / (1000 - since)] * 3)


def test_measurements_get_the_unit_of_the_input():
    table = {"time [h]": [0, 9], "inflow [t/h]": [2, 2]}
    measured = {"time [h]": [5, 6, 7], "load [kg]": [7000] * 3, "outflow [kg/min]": [2000 / 60] * 3}
    result = fit("PureDelay", {"delayTime": (1, 4.5)}, measured, input=table, step_size=9)
    assert result.values["delayTime"] == approx(3.5) and result.rms["outflow"] == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("values", "switch", "load"),
    [
        ({"init": "SteadyState", "initialValue": 50}, {"d.init": "FixedValue"}, 3),
        ({"u": 5}, {"d.hasConstantDelayTime": False}, 15),
    ],
)
def test_a_systems_own_values_have_to_have_an_effect(values, switch, load):
    system = network(d=block("PureDelay", inflow=3, **values))
    with pytest.raises(InputError, match="has no effect, since it is switched off"):
        simulate(system, stop_time=9)
    assert simulate(system, switch, stop_time=9)["d.load"][-1] == approx(load)


def test_a_log_that_begins_in_full_swing(caplog):
    times = np.arange(0, 400.0, 10)
    signal = 70 + 8 * np.sin(np.maximum(times - [[0], [70]], 0) / 50)
    table = {"time": times, "u": signal[0], "y": signal[1]}
    result = fit("DelayFixed", {"delayTime": (0, 200)}, input=table, step_size=10)
    assert 60 < result.values["delayTime"] <= 70 and result.rms["y"] == 0 and "init=SteadyState" in caplog.text
    fit(System({"": block("DelayFixed", init="FixedValue")}), {"delayTime": (50, 200)}, input=table, step_size=10)
    assert "explains less than half of how y varies" in caplog.text


@pytest.mark.parametrize("delay", [3, 73])
def test_a_delay_between_the_rows_of_an_interpolated_log(delay):
    times = np.arange(0, 1200.0, 10)
    near = 70 + 8 * np.sin(times / 50)
    table = {"time": times, "u": near, "y": np.interp(times - delay, times, near)}
    assert fit("DelayFixed", {"delayTime": (0, 200)}, input=table, interpolate=True).values["delayTime"] == approx(
        delay
    )


def test_the_time_of_no_entity_is_not_the_shortest(caplog):
    line = network("s => v", "v => k", s=block("EntitySource"), v=block("EntityService"), k=block("EntitySink"))
    system = replace(line, stop_time=10, record=["k.p95TimeInSystem", "v.meanTimeInBlock", "k.count"])
    quick, slow = sweep(system, {"v.delayTime": [0.5, 500]}, workers=1).runs.tolist()
    assert quick[2:] == (0.5, 0.5, 9) and slow[2:] == approx((np.nan, np.nan, 0), nan_ok=True)
    assert "k.p95TimeInSystem is nan in 1 of the runs" in caplog.text


@pytest.mark.parametrize("text", ["my,notes", "my,notes\n", "lock,key\n1,2\n"])
def test_another_file_is_no_journal(text, tmp_path):
    (tmp_path / "notes.csv").write_text(text)
    with pytest.raises(InputError, match="is not a sweep's journal"):
        sweep(FILLING, journal=tmp_path / "notes.csv", workers=1)


def test_csv_is_not_written_under_another_formats_name(tmp_path):
    with pytest.raises(InputError, match=r"tables are written as CSV\. Name it log\.csv"):
        simulate("EntitySource", entity_log=tmp_path / "log.xlsx")


def test_the_choice_of_an_article_does_not_keep_out_measurements_of_that_one_alone():
    orders = {"time": [0, 0], "Article": ["A", "B"], "inflow": [10, 99]}
    system = System({"": block("PureDelay")}, input=orders, where={"Article": "A"})
    result = fit(system, {"delayTime": (1, 5)}, {"time": [6, 7], "load": [25, 25]})
    assert result.values["delayTime"] == approx(2.5)
