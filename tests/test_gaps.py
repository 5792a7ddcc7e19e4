"""Exports that have no rows for the days with no sales. The answers are the sums of their rows."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fmu_components import InputError, System, simulate
from fmu_components.cli import main

WORKING_DAYS = pd.Series(np.arange(1.0, 11), pd.bdate_range("2024-03-25", periods=10), name="inflow")
WEEKS = {"Week": [1, 2, 5, 6, 1, 4], "Article": list("AAAABB"), "Qty": [1, 2, 3, 4, 10, 20], "Lead": [2] * 4 + [3] * 2}


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_working_days_are_refused_until_the_user_says_what_a_row_means(zone):
    settings = {"input": WORKING_DAYS, "time_unit": "day", "time_zone": zone}
    with pytest.raises(InputError, match=r"a gap after row 5.*--row-length 1"):
        simulate("Stock", **settings)
    assert simulate("Stock", row_length=1, **settings)["load"][-1] == approx(55)
    assert simulate("Stock", row_length=np.inf, **settings)["load"][-1] == approx(45 + 2 * 5)


def test_each_article_pauses_by_itself_and_keeps_its_parameters():
    settings = {"input": WEEKS, "columns": {"Week": "time", "Qty": "inflow", "Lead": "delayTime"}, "lanes": "Article"}
    with pytest.raises(InputError, match="'Qty' is never 0"):
        simulate("PureDelay", **settings)
    result = simulate("PureDelay", row_length=1, stop_time=12, output_interval=1, **settings)
    assert result["outflow[A]"].tolist() == [0, 0, 1, 2, 0, 0, 3, 4, 0, 0, 0, 0]
    assert result["outflow[B]"].tolist() == [0, 0, 0, 10, 0, 0, 20, 0, 0, 0, 0, 0]


def test_a_formula_pauses_a_rate_and_holds_a_price():
    table = {"time [day]": [0, 3], "f.sold [pcs/day]": [2, 5], "f.price": [10, 100]}
    blocks = {"f": {"block": "Formula", "parameters": {"expression": "sold * price"}}, "till": {"block": "Stock"}}
    result = simulate(System(blocks, ["f.y -> till.inflow"], input=table, row_length=1))
    assert result["till.load"][-1] == approx(520) and result["f.price"].min() == 10


@pytest.mark.parametrize(
    "table",
    [
        {"time": [0, 1, 2, 5, 6], "inflow": [1] * 5},
        {"date": pd.date_range("2024-01-01", periods=6, freq="MS"), "inflow": [1] * 6},
        {"date": WORKING_DAYS.index, "inflow": [1, 1, 1, 1, 0] * 2},
        {"date": pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 2, 5, 6], "s"), "inflow": [1] * 5},
    ],
    ids=["typed", "months", "with zeros", "a logger"],
)
def test_other_tables_hold_their_flows(table):
    assert simulate("Stock", input=table, time_unit="day")["load"][-1] > 0


def test_the_option_and_the_key(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    WORKING_DAYS.to_csv("in.csv", index_label="date")
    (tmp_path / "s.toml").write_text(
        'input = "in.csv"\ntime_unit = "day"\nrow_length = inf\ncolumns.inflow = "s.inflow"\ncomponents.s.block = "Stock"'
    )
    for options, load in (([], 55.0), (["--row-length", "0.5"], 27.5)):
        assert main(["run", "s.toml", "--record", "s.load", "--report", "r.html", "-o", "o.csv", *options]) == 0
        assert pd.read_csv("o.csv")["s.load"].iloc[-1] == approx(load)
    for options, cause in ((["--row-length", "0"], "above 0"), (["--interpolate"], "has no effect")):
        assert main(["run", "s.toml", *options]) == 2 and cause in capsys.readouterr().err
