import csv
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from fmu_components import InputError, System, simulate
from fmu_components.cli import main


def run(first, second, tmp_path, heading="Date", **settings):
    (tmp_path / "in.csv").write_text(f"{heading};inflow\n{first};1\n{second};1\n")
    return simulate("PureDelay", input=tmp_path / "in.csv", **{"time_unit": "h", "output_interval": 24, **settings})


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2024-02-28", "2024-03-01"),
        ("2024-03-01", "2024-02-28"),
        ("2024/2/28", "2024/3/1"),
        ("20240228", "20240301"),
        ("45350", "45352"),
        ("1709078400", "1709251200"),
        ("1709078400000", "1709251200000"),
        ("28.02.2024", "1.3.2024"),
        ("28.02.24", "01.03.24"),
        ("28/02/2024 00:00", "01/03/2024"),
        ("2/28/24 12:00 AM", "3/1/24 12:00:00 AM"),
        ("28-Feb-24", "01-Mar-24"),
        ("Feb 28, 2024", "Friday, 1 March 2024"),
        ("2024-02-28T00:00:00.000Z", "2024-03-01T02:00:00+02:00"),
        ("2024-02-27 19:00 -0500", "2024-03-01 02:00 UTC+2"),
    ],
)
def test_spellings(first, second, tmp_path):
    result = run(first, second, tmp_path)
    assert result["time"].tolist() == [0, 24, 48]
    assert result["date"].astype("datetime64[h]").astype(str).tolist() == [
        "2024-02-28T00",
        "2024-02-29T00",
        "2024-03-01T00",
    ]


@pytest.mark.parametrize(
    ("first", "second", "settings", "hours"),
    [
        ("01/02/2024", "01/03/2024", {"date_order": "dmy"}, 29 * 24),
        ("01/02/2024", "01/03/2024", {"date_order": "mdy"}, 24),
        ("24-02-28", "24-03-01", {"date_order": "ymd"}, 48),
        ("2024-W52", "2025-W01", {"heading": "Week"}, 168),
        ("2024-02", "2024-03", {"heading": "Month"}, 29 * 24),
        ("02/2024", "3/2024", {}, 29 * 24),
        ("2024/02", "2024/03", {}, 29 * 24),
        ("02.2024", "03.2024", {}, 29 * 24),
        ("2024.09", "2024.10", {"heading": "Month", "columns": {"Month": "time"}}, 30 * 24),
        ("52.2024", "01.2025", {"heading": "KW", "columns": {"KW": "time"}}, 168),
        ("Feb-24", "Mar-24", {}, 29 * 24),
        ("2024-Q1", "2024Q2", {}, 91 * 24),
        ("2024-03-30 08-15-00", "2024-03-30_09-45-00", {}, 1.5),
        ("30-Mar-24 08-15-00", "30-Mar-24 09-45-00", {}, 1.5),
        ("30.3.2024 8.15", "30.3.2024 9.45", {}, 1.5),
        ("2024-03-31 01:00 CET", "2024-03-31 04:00 CEST", {"time_zone": "Europe/Berlin"}, 2),
        ("2024-03-10 01:00-05:00", "2024-03-10 03:00-04:00", {}, 1),
        ("28.02.2024;23:30", "29.02.2024;1:00:00", {"heading": "Date;Time"}, 1.5),
        ("2024-03-31 01:00", "2024-03-31 04:00", {"time_zone": "Europe/Berlin"}, 2),
        ("2024-03-01", "2024-03-02", {"start_time": "2024-02-29 12:00", "stop_time": date(2024, 3, 3)}, 60),
    ],
)
def test_spans(first, second, settings, hours, tmp_path):
    assert run(first, second, tmp_path, **settings)["time"][-1] == hours


@pytest.mark.parametrize(
    ("first", "second", "settings", "message"),
    [
        ("01/02/2024", "01/03/2024", {}, "row 2, column 'Date': '01/02/2024' may be 2024-02-01 or 2024-01-02"),
        ("24-02-28", "24-03-01", {}, "may be 2028-02-24 or 2024-02-28"),
        ("13/02/2024", "02/14/2024", {}, "row 3, column 'Date': '02/14/2024' is not a date"),
        ("2023-02-28", "2023-02-29", {}, "row 3, column 'Date': '2023-02-29' is not a date"),
        ("2023-02-28", "Total", {}, "'Total' is not a date"),
        ("2023-02-28", "today", {}, "'today' is not a date"),
        ("2023-02-28", "08:00", {}, "'08:00' is not a date"),
        ("Mar-05", "Mar-06", {}, "is not a date with a year"),
        ("2024-01-01 08:00 CST", "2024-01-02 08:00 CST", {}, "is in CST. Say where that is, with --time-zone"),
        ("2024-07-01 08:00 CET", "2024-07-02 08:00 CET", {"time_zone": "Europe/Berlin"}, "which show CEST"),
        ("2024-01-01 06:00-14:00", "2024-01-01 14:00-22:00", {}, "'2024-01-01 06:00-14:00' is a span of time"),
        ("Mar 5", "Mar 6", {}, "is not a date with a year"),
        ("2024-01-01 00:00Z", "2024-01-02 00:00", {}, "row 3, column 'Date': '2024-01-02 00:00' has no time zone"),
        ("2024-03-31 01:00", "2024-03-31 02:30", {"time_zone": "Europe/Berlin"}, "does not fit the clocks in"),
        ("2024-01-01", "2024-01-02", {"time_zone": "Berlin"}, "use a name such as"),
        ("0", "1", {"stop_time": "2024-01-01"}, "Give start_time as a date too"),
        ("2024-01-01", "2024-01-02", {"stop_time": 1e9}, "stop_time = 1e+09 is outside the years 1000 to 2999"),
        (
            "0",
            "1e9",
            {"heading": "time", "start_time": "2024-01-01"},
            "row 3, column 'time': '1e9' is outside the years",
        ),
        ("0", "1", {"stop_time": "1 May"}, "stop_time = '1 May' is not a date with a year"),
    ],
)
def test_unclear_dates_are_refused(first, second, settings, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        run(first, second, tmp_path, **settings)


@pytest.mark.parametrize(
    "spelling",
    ["2024-07-0{} 06:00z", "2024-07-0{} 08+02", "2024-07-0{} 8:00 am +02:00", "Jul {} 08:00:00 +0200 2024"],
)
def test_a_date_with_its_own_zone_is_not_moved_into_another(spelling, tmp_path):
    result = run(spelling.format(1), spelling.format(2), tmp_path, time_zone="Asia/Tokyo")
    assert result["date"][0] == np.datetime64("2024-07-01T06:00")


def test_the_newest_first_through_the_hour_that_comes_twice():
    dates = [f"2024-10-27 0{hour}:00" for hour in (3, 2, 2, 1)]
    table = {"date": dates, "inflow": [4, 3, 2, 1]}
    result = simulate("PureDelay", input=table, time_unit="h", time_zone="Europe/Berlin", output_interval=1)
    assert result[["time", "inflow"]].tolist() == [(0, 1), (1, 2), (2, 3), (3, 4)]


@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 refuses dates after 2262")
def test_a_table_that_ends_on_the_last_day_of_9999_needs_a_stop_time(tmp_path):
    settings = {"time_unit": "day", "time_zone": "Europe/Berlin"}
    assert run("2024-01-01", "9999-12-31", tmp_path, stop_time=3, **settings)["time"][-1] == 3
    with pytest.raises(InputError, match="give a nearer stop_time"):
        run("2024-01-01", "9999-12-31", tmp_path, **settings)


def test_plain_times_that_look_like_months_stay_numbers():
    assert simulate("PureDelay", input={"time": [1.2024, 2.2024], "inflow": [1, 1]})["time"][0] == 1.2024


def test_a_spreadsheet_export_runs_as_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "Date;Orders [Stück/day]\r\n;\r\n28.02.2024;1.200,5\r\n29.02.2024;900\r\n01.03.2024;0\r\n08.03.2024;0\r\n"
    (tmp_path / "in.csv").write_bytes(text.encode("cp1252"))
    options = "--time-unit day --column Orders=inflow --set delayTime=4 -o out.csv --plot out.svg --report out.html"
    assert main(["run", "PureDelay", "--input", "in.csv", *options.split()]) == 0
    result = rows(tmp_path / "out.csv")
    assert float(result[-1]["cumulativeOutflow"]) == approx(2100.5)
    assert next(row["date"] for row in result if float(row["outflow"])) == "2024-03-03 00:00:00"
    assert "2024-Mar" in (tmp_path / "out.svg").read_text()
    assert "2024-02-28 00:00:00 to 2024-03-08 00:00:00" in (tmp_path / "out.html").read_text()


def test_the_hour_that_comes_twice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    times = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    (tmp_path / "in.csv").write_text("time,inflow\n" + "".join(f"2024-10-27 {time},1\n" for time in times))
    arguments = ("run", "PureDelay", "--input", "in.csv", "--time-unit", "h", "--step-size", "0.5", "-o", "out.csv")
    assert main(arguments) == 2 and "give the --time-zone" in capsys.readouterr().err
    assert main([*arguments, "--time-zone", "Europe/Berlin"]) == 0
    expected = [f"2024-10-27 {time}:00+0{2 if index < 3 else 1}:00" for index, time in enumerate(times)]
    assert [row["date"] for row in rows(tmp_path / "out.csv")] == expected


def test_an_arrival_log_of_nothing_but_times(tmp_path):
    (tmp_path / "jobs.csv").write_text("Time (min)\n0,5\n90\n")
    result = simulate(
        "EntitySource", {"arrivalLog": tmp_path / "jobs.csv"}, time_unit="h", stop_time=2, output_interval=1
    )
    assert result["departures"].tolist() == [0, 1, 2]


def test_an_arrival_log_and_the_entity_log_share_the_calendar(tmp_path):
    (tmp_path / "jobs.csv").write_text("Arrived;Work [h]\n14.05.2024 08:30;0,5\n14.05.2024 08:45;0,25\n")
    components = {
        "jobs": {"block": "EntitySource", "parameters": {"arrivalLog": tmp_path / "jobs.csv"}},
        "desk": {"block": "EntityService", "parameters": {"delayTime": "entity.work"}},
    }
    staff = {"time": np.array(["2024-05-14T08:00", "2024-05-14T10:00"], "datetime64[m]"), "desk.capacity": [1, 1]}
    simulate(System(components, ["jobs => desk"], input=staff, time_unit="min"), entity_log=tmp_path / "log.csv")
    served = [(row["left"], row["left.date"]) for row in rows(tmp_path / "log.csv") if row["block"] == "desk"]
    assert served == [("60.0", "2024-05-14 09:00:00"), ("75.0", "2024-05-14 09:15:00")]


@pytest.mark.parametrize(
    ("heading", "first", "second", "settings", "days"),
    [
        ("date", 202312, 202401, {}, 31),
        ("time", 202312, 202401, {}, 31),
        ("Month", 202402, 202403, {"columns": {"Month": "time"}}, 29),
        ("Week", 202402, 202403, {"columns": {"Week": "time"}}, 7),
        ("time", 202352, 202401, {}, 7),
        ("time", 20240131, 20240201, {}, 1),
        ("timestamp", 20240131120000, 20240201000000, {}, 0.5),
        ("date", 2024013112, 2024020100, {}, 0.5),
        ("date", 2024, 2025, {}, 366),
        ("date", 240131, 240201, {"date_order": "ymd"}, 1),
        ("timestamp", 1709078400000000000, 1709251200000000000, {}, 2),
        ("timestamp", 36000, 36010, {"columns": {"timestamp": "time [date]"}}, 10),
        ("timestamp", 36000, 36012, {"columns": {"timestamp": "time [h]"}}, 0.5),
        ("date", 1, 3, {}, 2),
        ("time", 200010, 200110, {}, 100),
    ],
)
def test_numbers_for_dates(heading, first, second, settings, days, tmp_path):
    assert np.ptp(run(first, second, tmp_path, heading, time_unit="day", **settings)["time"]) == days


@pytest.mark.parametrize(
    ("heading", "first", "message"),
    [("date", 240130, "no date that can be read"), ("timestamp", 36000, "a plain number or a spreadsheet's date")],
)
def test_numbers_that_may_be_dates_are_refused(heading, first, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(first, first + 1, tmp_path, heading)


@pytest.mark.parametrize("time_unit", ["day", "month", "year"])
@pytest.mark.parametrize(
    ("unit", "dates", "settings", "total"),
    [
        ("pcs/month", "2024-01 2024-02 2024-03", {}, 310 + 290),
        ("pcs/month", "2024-01-31 2024-02-29 2024-04-30", {}, 310 + 2 * 290),
        ("pcs/month", "2024-02 2024-03 2024-04", {"stop_time": "2024-06-01", "time_zone": "Europe/Berlin"}, 620),
        ("pcs/year", "2023-04 2024-04 2025-04", {}, 310 + 290),
        ("pcs/day", "2024-01 2024-02 2024-03", {}, 31 * 310 + 29 * 290),
        ("pcs/day", "2024-03-30 2024-03-31 2024-04-01", {"time_zone": "Europe/Berlin"}, 310 + 290),
        ("pcs/h", "2024-03-30 2024-03-31 2024-04-01", {"time_zone": "Europe/Berlin"}, 24 * 310 + 23 * 290),
    ],
)
def test_months_and_days_are_the_calendars(unit, dates, settings, total, time_unit):
    table = {"date": dates.split(), f"inflow [{unit}]": [310, 290, 10]}
    result = simulate("PureDelay", input=table, time_unit=time_unit, step_size=100, **settings)
    assert result["cumulativeInflow"][-1] == approx(total, rel=1e-12)


def test_a_clock_of_months():
    table = {"date": ["2024-01", "2024-02", "2024-03", "2024-04"], "inflow": [310, 290, 0, 0]}
    result = simulate("PureDelay", {"delayTime": 1}, input=table, time_unit="month", output_interval=1)
    assert result["outflow"].tolist() == [0, 310, 290, 0]
    assert result["date"].tolist() == np.array(table["date"], "datetime64[us]").tolist()
