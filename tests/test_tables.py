import re
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx
from support import block, command, network

from fmu_components import InputError, System, delayed, simulate


def inflow(text, tmp_path, **settings):
    (tmp_path / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = simulate("PureDelay", input=tmp_path / "in.csv", **{"step_size": 1, **settings})
    return result["inflow"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "time,inflow\n0,1.5\n2,1200\n",
        "\ufefftime,inflow\r\n0,1.5\r\n2,1200",
        "time;inflow\n0;1,5\n2;1200\n",
        "time;inflow\n0;1,500\n2;1 200,000\n",
        "time;inflow\n0;1,5\n2;1.200\n",
        "time;inflow\n0;1,5\n2;1\u202f200,0\n",
        'time,inflow\n0,1.5\n2,"1,200"\n',
        '"time","inflow"\n"0","1,5"\n"2","1200"\n',
        "TIME\tInflow\n0\t1.5\n2\t1.2E+03\n",
        "time,inflow\n0,1.500\n\n2,1200\n",
        " time , inflow \n 0 , 1.5 \n\n,\n 2 , 1200\n\n",
        "time   inflow\n0   1.5\n2   1200\n",
        "Orders, by week\n\ntime,inflow,,\n0,1.5,,\n2,1200,,\n",
        "sep=;\n;inflow [kg/d];Time (days)\n;1,5;0\n;1200;2\n",
        "time,inflow\r0,1.5\r2,1200\r",
        "time,inflow\n0,1.5\n2,1200\n".encode("utf-16"),
        "Läger Süd – €\ntime (d);inflow [Stück/d]\n0;1,5\n2;1\xa0200\n".encode("cp1252"),
        "time;inflow\nh;kg/h\n0;1,5\n;\n2;1200\n",
        "time,inflow\nh,kg/h\n0,1.5\n2,1200\n",
        "Export time: 2024-03-01 08:00\ntime,inflow\n0,1.5\n2,1200\n",
        ",time,inflow\n0,0,1.5\n1,2,1200\n",
        "#1\n# orders\ndouble inflow(2,2) # comment\n  0 1.5\n  2, 1200\n",
        "#1 orders\ndouble inflow(2,2)\n0 1.5\n2 1200\n",
        'time,inflow,note\n0,1.5,"late, again,\nby 2 days"\n2,1200,5" pipe\n',
        "time,inflow,note\n0,1.5,a\n2,3,b\n2,1200,c\n",
        "time,inflow,side\n0,1.5,after\n2,1.5,before\n2,1200,after\n",
        "time,inflow\n0,1.5\n2,1.5\n2,1.5\n2,1200\n2,1200\n",
        "time,inflow,shift\n0,1.5,day\n1,1.5,night\n2,1200,day\n",
        "time,inflow\n0,7\n0,1.5\n2,1.5\n2,1200\n",
    ],
)
def test_every_spelling_gives_the_same_result(text, tmp_path):
    assert inflow(text, tmp_path) == [1.5, 1.5, 1200]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time;inflow\n0;1.200\n2;3\n", "row 2, column 'inflow': '1.200' may have a decimal mark or a thousands"),
        ("time;inflow\n0;1,5\n2;2.5\n", "row 3, column 'inflow': '2.5' has another decimal mark than row 2"),
        ("time,inflow\n0,1,5\n", "row 2, column 3: '5' has no heading"),
        ("time,inflow\n0,1\n\n2,\n", "row 4, column 'inflow': '' is empty"),
        ("time,inflow\n0,1\nTotal,9\n", "row 3, column 'time': 'Total' is not a number"),
        ("time,inflow\n0,1\n1,nan\n", "row 3, column 'inflow': nan is not a finite"),
        ("time,inflow,delayTime\n0,1,long\n", "row 2, column 'delayTime': 'long' is not a number"),
        (
            "time,inflow\n2024-01-02,1\n",
            "row 2, column 'time': '2024-01-02' is a date or a time of day. Say what a time of 1 means",
        ),
        ('time,inflow,note\n0,1,"a\n1,2,b\n2,3,c\n', "row 2, column 'note': a quote is not closed"),
        ('time;note;inflow\n0;a;1\n1;";2\n2;";3\n3;b;4\n', "row 3, column 'note': a quote is not closed"),
        ("time,inflow\n2,1\n1,1\n", "row 3, column 'time': 1 comes after 2"),
        ("time,inflow,note\n0,1,2\n", "column 'note': unknown variable"),
        ("time,inflw\n0,1\n", "Did you mean 'inflow'?"),
        ("time,inflow,Inflow\n0,1,2\n", "inflow is already driven"),
        ("time,load\n0,1\n", "load is neither an input nor a tunable parameter"),
        ("time,u\n0,1\n", "u is switched off"),
        ("week,inflow\n0,1\n", "needs a column named time"),
        ("time,inflow\n", "no rows below the header"),
        (b"time,inflow\n0,\x81\x8d", "is not text in UTF-8, UTF-16 or Windows-1252"),
        ("time,inflow [t/h]\nh,kg/h\n0,1\n", "has the unit kg/h below it"),
        ("time [kg],inflow\n0,1\n", "kg is not a unit of time"),
        ("time [h],inflow [kg]\n0,1\n", "inflow is an amount per time, and kg is not"),
        ("time [h],delayTime [m]\n0,1\n", "m cannot be converted to h"),
        ("time,inflow [kg/h]\n0,1\n", "it is in kg/h, but the time has no unit"),
        ("time,sku,inflow\n0,A,5\n0,B,7\n1,A,5\n1,B,7\n", "differ in 'sku', so there is a series for each of A, B"),
        ("time,Art,inflow\n0,A,1\n1,B,200\n2,A,1\n3,B,200\n", "rows take turns in 'Art', so there is a series"),
        ("time,plant,inflow\n0,N,5\n0,S,7\n1,N,5\n1,S,7\n", "differ in 'plant'"),
        ("time,inflow\n0,1\n1,5\n1,6\n1,7\n2,0\n", "row 4, column 'inflow': 6 would be lost"),
        ("time,sku,inflow\n0,17,5\n1,17,5\n0,18,7\n1,18,7\n", "Choose one, as in --where 'sku=17'"),
        ("#1\ndouble inflow(2,2)\n0 1\n2\n", "inflow(2,2) has 3 numbers, and not 4"),
        ("#1\ndouble a(1,2)\n0 1\ndouble b(1,2)\n0 1\n", "it has the tables a, b. Choose one"),
    ],
)
def test_anything_unclear_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        inflow(text, tmp_path)


def test_a_column_of_remarks_is_left_out_with_a_warning(tmp_path, caplog):
    assert inflow("time,Remarks,inflow\n0,week 1,4\n1,,5\n", tmp_path) == [4, 5]
    assert "column 'Remarks' holds no numbers" in caplog.text


def test_interpolation_on_request_keeps_jumps(tmp_path):
    text = "time,inflow\n0,0\n2,4\n2,10\n4,0\n"
    assert inflow(text, tmp_path) == [0, 0, 10, 10, 0]
    assert inflow(text, tmp_path, interpolate=True, stop_time=5) == [0, 2, 10, 5, 0, 0]


def test_inputs_keep_their_start_values_before_the_first_row(tmp_path):
    assert inflow("time,inflow\n2,5\n3,5\n", tmp_path, start_time=0) == [0, 0, 5, 5]


def test_epoch_times(tmp_path):
    (tmp_path / "in.csv").write_text("time,inflow\n1700000000,0\n1700000000.3,2\n1700000001,2\n")
    result = simulate("PureDelay", {"delayTime": 0.3}, input=tmp_path / "in.csv", step_size=0.1)
    assert result["outflow"].tolist() == [0] * 6 + [2] * 5


def test_integer_columns_are_checked(tmp_path):
    (tmp_path / "in.csv").write_text("time,arrivals\n0,1\n1,1.5\n")
    with pytest.raises(InputError, match=r"row 3: 1\.5 is not a valid Integer"):
        simulate("EntityService", input=tmp_path / "in.csv")


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("time [h],inflow [kg/min]\n0,1\n2,2\n", {}, [60, 60, 120]),
        ("Time (Hours),inflow (pallets per day)\n0,24\n2,48\n", {}, [1, 1, 2]),
        ("time,inflow\n[min],[m3/s]\n0,1\n120,2\n", {"time_unit": "h"}, [3600, 3600, 7200]),
        ("time [h],inflow [kg.min-1]\n0,1\n2,2\n", {}, [60, 60, 120]),
        ("time [h],inflow [kg/min]\n[-],[-]\n0,1\n2,2\n", {}, [60, 60, 120]),
        ("time,inflow [1/week]\n0,7\n2,14\n", {"time_unit": "day"}, [1, 1, 2]),
        ("time,Qty (pcs)\n0,7\n2,14\n", {"time_unit": "day", "columns": {"Qty": "inflow [pcs/week]"}}, [1, 1, 2]),
        ("time,inflow\n0:00:00,1\n0:02:00,2\n", {"time_unit": "min"}, [1, 1, 2]),
    ],
)
def test_rates_and_times_get_the_unit_of_time(text, settings, expected, tmp_path):
    assert inflow(text, tmp_path, **settings) == expected


def test_hours_and_kilometres_per_hour():
    table = {"time [h]": [0, 1, 3], "u [degC]": [70, 90, 90], "velocity [km/h]": [3.6] * 3}
    result = simulate("PlugFlow", {"length": 1200, "init": "SteadyState"}, input=table, step_size=0.25)
    assert result["time"][result["y"] == 90][0] == approx(4 / 3) and set(result["y"]) == {70, 90}


def test_a_duration_is_converted_and_a_signal_is_not():
    table = {"time [h]": [0, 1, 4], "u [km/min]": [0, 5, 5], "u_delayTime [min]": [90] * 3}
    result = simulate("DelayFixed", {"hasConstantDelayTime": False}, input=table, step_size=1)
    assert result[["time", "y"]][result["y"] > 0][0].tolist() == (2.5, 5)


def test_another_tools_fmu_needs_to_be_told_the_unit_of_time(tmp_path):
    (tmp_path / "gain.py").write_text(
        "from pythonfmu import Fmi2Causality as C, Fmi2Slave, Real\n"
        "class Gain(Fmi2Slave):\n"
        "    def __init__(self, **kwargs):\n"
        "        super().__init__(**kwargs)\n"
        "        self.u = 0.0\n"
        "        self.register_variable(Real('u', causality=C.input))\n"
        "    def do_step(self, time, step): return True\n"
    )
    assert command("build", "gain.py", folder=tmp_path).returncode == 0
    table = {"time [min]": [0, 2], "u": [1, 2]}
    with pytest.raises(InputError, match="may count in that or in seconds"):
        simulate(tmp_path / "Gain.fmu", input=table)
    assert simulate(tmp_path / "Gain.fmu", input=table, time_unit="s", step_size=60)["time"].tolist() == [0, 60, 120]


ERP = "Week;SKU;Plant;Qty;load;Price;delayTime\n0;A;N;5;x;;1\n0;B;N;7;;n/a;2\n2;A;N;6;x;3;1\n2;B;N;8;;;2\n"


def test_columns_are_mapped_and_rows_picked(tmp_path, caplog):
    columns = {"Week": "time", "qty": "inflow"}
    assert inflow(ERP, tmp_path, columns=columns, where={"SKU": "B"}) == [7, 7, 8] and not caplog.text
    assert simulate("PureDelay", input=tmp_path / "in.csv", columns=columns, where={"SKU": "B"})["delayTime"][0] == 2
    for settings, message in [
        ({"columns": columns}, "rows of one time differ in 'SKU'"),
        ({"columns": columns, "where": {"SKU": "C"}}, "no row has SKU = 'C'. There are A, B"),
        ({"columns": {"Week": "time", "Qtty": "inflow"}}, "Did you mean 'Qty'"),
    ]:
        with pytest.raises(InputError, match=message):
            inflow(ERP, tmp_path, **settings)


def test_a_column_drives_all_inputs_behind_a_port_or_a_shared_parameter():
    delay = {"block": "PureDelay", "parameters": {"delayTime": "lead"}}
    system = System({"a": delay, "b": delay}, ports={"orders": ["a.inflow", "b.inflow"]}, parameters={"lead": 9})
    last = simulate(system, input={"time": [0, 5], "orders": [3, 3], "lead": [2, 2]})[-1]
    assert [last["a.load"], last["b.load"]] == approx([6, 6])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Orders")
    for row in (["Orders, 2024"], [], [None, "Day", "Qty"], [None, None, "pcs/day"]):
        sheet.append(row)
    for day, amount in ((datetime(2024, 2, 28), 1.234), (datetime(2024, 3, 1, 12), 0)):
        sheet.append([None, day, amount])
    book.save(tmp_path / "in.xlsx")
    settings = {"input": tmp_path / "in.xlsx", "time_unit": "day", "columns": {"Qty": "inflow"}}
    assert simulate("PureDelay", **settings)["cumulativeInflow"][-1] == approx(2.5 * 1.234)
    book.copy_worksheet(sheet)["C5"] = 2
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(InputError, match="it has the tables Orders, Orders Copy"):
        simulate("PureDelay", **settings)
    assert simulate("PureDelay", sheet="Orders Copy", **settings)["cumulativeInflow"][-1] == approx(5)
    (tmp_path / "in.xlsx").write_text("time,inflow\n0,1\n")
    with pytest.raises(InputError, match="not a readable workbook"):
        simulate("PureDelay", **settings)


def test_a_modelica_file_with_several_tables(tmp_path):
    text = "#1\ndouble a(1,2)\n0 1\nfloat b(2,3)\n0 9 4; 2 9 5\n"
    assert inflow(text, tmp_path, sheet="b", columns={"3": "inflow"}) == [4, 4, 5]


def test_data_frames():
    days = pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin")  # the second has 23 hours
    frame = pd.DataFrame({"Qty": [1, 2, 0], "Note": list("abc")}, index=days)
    result = simulate("PureDelay", input=frame, columns={"Qty": "inflow"}, time_unit="h")
    assert result["cumulativeInflow"][-1] == approx(24 + 2 * 23) and result["date"][-1] == np.datetime64(
        "2024-03-31T22"
    )
    plain = pd.DataFrame({"time": [0, 2], "inflow": [1.0, None]})
    with pytest.raises(InputError, match="row 2, column 'inflow': nan is not a finite"):
        simulate("PureDelay", input=plain)


def test_a_series_comes_back_delayed():
    series = pd.Series([10.0, 20, 0, 0, 0], pd.date_range("2024-02-27", periods=5), name="orders")
    pd.testing.assert_series_equal(delayed(series, "2 days"), series.shift(2, fill_value=0))
    assert delayed(series, 1.25, "PureDelay", time_unit="day").tolist() == approx([0, 7.5, 17.5, 5, 0])
    assert delayed(series[::-1], "1D").tolist() == [0, 0, 20, 10, 0]
    assert delayed(pd.Series([1.0, 2, 3]), 1, values={"init": "SteadyState"}).tolist() == [1, 1, 2]
    assert delayed(pd.Series([4.0, 4], [0, 2]), 2, "SmoothN", {"n": 1}).tolist() == approx([0, 4 - 4 / np.e])


def test_a_long_logged_signal_keeps_its_own_rows():
    rates = np.random.default_rng(1).uniform(0, 9, 110_000)
    times = np.arange(len(rates))
    result = simulate("PureDelay", {"delayTime": 7.3}, input={"time": times, "inflow": rates})
    assert result["time"].tolist() == times.tolist() and result["outflow"][8:] == approx(rates[:-8], rel=1e-12)
    assert result["cumulativeOutflow"] == approx(np.interp(times - 7.3, times, np.cumsum(rates) - rates), rel=1e-9)


def test_short_pulses_in_a_long_table_still_get_rows():
    times = (10 * np.arange(51_000)[:, None] + [0, 0.1]).ravel()
    table = {"time": times, "inflow": np.resize([5, 0], len(times))}
    result = simulate("PureDelay", {"delayTime": 7.3}, input=table, stop_time=510_000, record=["outflow"])
    assert np.count_nonzero(result["outflow"]) == 51_000


@pytest.mark.parametrize("unit", ["pcs/s", "EA/s", "units/s"])
def test_pieces_are_no_length(unit):
    with pytest.raises(InputError, match="cannot be converted to m/s"):
        simulate("PlugFlow", input={"time [s]": [0, 1], f"velocity [{unit}]": [1, 2]})


def test_a_unit_as_modelica_spells_it():
    assert simulate("PlugFlow", input={"time [s]": [0, 1], "velocity [km.h-1]": [36, 36]})["velocity"][0] == approx(10)


@pytest.mark.parametrize("rows", ["01,70 01,30 02,0", "01,70 02,5 02,6 03,0"])
def test_a_list_of_orders_loses_none(rows, tmp_path):
    text = "".join(f"2024-01-{row}\n" for row in rows.split())
    with pytest.raises(InputError, match="would be lost, since the next row has the same time"):
        inflow(f"date,inflow\n{text}", tmp_path, time_unit="day")
    with pytest.raises(InputError, match="would be lost"):
        inflow("Day,inflow\n" + rows.replace(" ", "\n"), tmp_path, columns={"Day": "time"})


def test_a_jump_between_dates(tmp_path):
    text = "date,inflow\n2024-01-01,0\n2024-01-01,4\n2024-01-03,{}\n2024-01-03,9\n"
    assert inflow(text.format(4), tmp_path, time_unit="day") == [4, 4, 9]
    assert inflow(text.format(6), tmp_path, time_unit="day", interpolate=True) == [4, 5, 9]


def test_each_arrival_of_one_time_keeps_its_attribute():
    table = {"time": [0, 1, 1, 1, 9], "arrivals": [0, 1, 2, 3, 3], "entity.size": [0, 1, 2, 4, 4]}
    result = simulate("EntityService", {"delayTime": "entity.size", "capacity": 3}, input=table)
    assert result["meanTimeInBlock"][-1] == approx(7 / 3)


def test_articles_keep_their_spelling(tmp_path):
    text = "time,Art,inflow\n0,007,1\n0,7,2\n0,1.10,3\n1,007,1\n1,7,2\n1,1.10,3\n"
    assert [inflow(text, tmp_path, where={"Art": label})[0] for label in ("007", 7, 1.1)] == [1, 2, 3]
    result = simulate("PureDelay", input=tmp_path / "in.csv", lanes="Art", record=["load"])
    assert set(result.dtype.names) == {"time", "load[007]", "load[7]", "load[1.10]"}


def two_into_one(first, second):
    system = network("a => s", "b => s", a=block("PureDelay"), b=block("PureDelay"), s=block("Stock"))
    return simulate(system, input={"time [h]": [0, 3], f"a.inflow [{first}]": [1, 1], f"b.inflow [{second}]": [1, 1]})


@pytest.mark.parametrize(
    ("first", "second", "load"),
    [("t/h", "kg/min", 2.12), ("kW", "MW", 2002), ("kWh/h", "W", 2.002), ("Boxes/h", "boxes/min", 122)],
)
def test_flows_that_meet_get_one_unit(first, second, load):
    assert two_into_one(first, second)["s.load"][-1] == approx(load)


@pytest.mark.parametrize(("first", "second"), [("kg/h", "l/h"), ("pallets/h", "pcs/h")])
def test_flows_that_cannot_be_added_are_refused(first, second):
    with pytest.raises(InputError, match=r"it meets a\.inflow, and .* cannot be converted"):
        two_into_one(first, second)


def test_units_are_shared_only_where_values_meet():
    table = {"time [h]": [0, 9], "inflow[1] [t/h]": [1, 1], "inflow[2] [l/h]": [5, 5], "outflow[1] [kg/h]": [500, 500]}
    assert simulate("Stock", {"width": 2}, input=table, record=["load"])[-1].tolist() == approx([9, 4.5, 45])
    table = {"time": [0, 9], "u [degF]": [50, 50], "u_reverse [degC]": [100, 100]}
    assert simulate("PlugFlow", input=table)["u_reverse"][0] == approx(212, rel=1e-14)


def test_a_parameter_in_hours_needs_a_unit_of_time():
    with pytest.raises(InputError, match="delayTime is in h, but the time has no unit"):
        simulate("PureDelay", {"delayTime": "36 h"}, stop_time=10)
    result = simulate("EntityService", {"delayTime": "30 s", "arrivals": 1}, time_unit="min", stop_time=1)
    assert result["meanTimeInBlock"][-1] == 0.5


@pytest.mark.parametrize("name", ["DelayFixed", "PureDelay"])
@pytest.mark.parametrize(
    ("index", "delay"),
    [
        (pd.date_range("2024-01-01", periods=6, freq="MS"), "2 months"),
        (pd.DatetimeIndex(["2024-02-29", "2024-03-31", "2024-04-30", "2024-05-31", "2024-06-30"]), "2 months"),
        (pd.period_range("2023", periods=6, freq="Y"), "2 years"),
        (pd.date_range("2024-03-29", periods=6, tz="Europe/Berlin"), "2 days"),
        (pd.date_range("2024-10-25 08:00", periods=6, tz="Europe/Berlin"), pd.Timedelta(days=2)),
        (pd.date_range("2024-03-31", periods=6, freq="h", tz="Europe/Berlin"), "2h"),
        (pd.Index(pd.date_range("2024-01-01", periods=6).date), "2D"),
    ],
)
def test_a_series_is_delayed_by_the_calendar(index, delay, name):
    series = pd.Series(10.0 * np.arange(1, len(index) + 1), index)
    pd.testing.assert_series_equal(delayed(series, delay, name), series.shift(2, fill_value=0))


def test_the_ends_of_a_series():
    series = pd.Series([10.0, 20, 30, 40])
    assert delayed(series, 0).tolist() == delayed(series, 0, "PureDelay").tolist() == series.tolist()
    assert delayed(series, 0.25, interpolate=True).tolist() == approx([0, 17.5, 27.5, 37.5])
    long = pd.Series(np.arange(2000.0))
    assert delayed(long, 0.25, interpolate=True)[1:].tolist() == approx(long[1:] - 0.25)
    assert delayed(series, 0.5, "PureDelay").tolist() == [5, 15, 25, 35]
    with pytest.raises(InputError, match='give a duration as in "2 days"'):
        delayed(series.set_axis(pd.date_range("2024", periods=4)), 2)


def test_a_number_that_is_too_large_for_a_duration_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["time", "inflow"], [1e12, 1]):
        book.active.append(row)
    book.active["A2"].number_format = "[hh]:mm:ss"
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(InputError, match="too large for its format"):
        simulate("PureDelay", input=tmp_path / "in.xlsx")


def test_a_workbook_with_a_damaged_directory_is_refused(tmp_path):
    openpyxl.Workbook().save(path := tmp_path / "in.xlsx")
    data = path.read_bytes()
    path.write_bytes(data[:-3] + b"\x7f" + data[-2:])  # where its list of files is said to start
    with pytest.raises(InputError, match="not a readable workbook"):
        simulate("PureDelay", input=path)


def test_a_folder_is_no_table(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        simulate("PureDelay", input=tmp_path)
