"""The report's numbers, plots and layout, in a browser, against the run's CSV."""

import hashlib
import re
from itertools import pairwise

import numpy as np
import pypdfium2.raw as pdfium
import pytest
from matplotlib.image import imread
from pytest import approx
from reader import NASTY, columns, number
from selenium.webdriver import ActionChains, Keys
from support import EXAMPLES, ROOT

from fmu_components import __version__, build
from fmu_components.report import curves

pytest_plugins = ["reader"]
pytestmark = pytest.mark.xdist_group("report")

PACKETS, SUPPLY_CHAIN = (EXAMPLES / name / "system.toml" for name in ("packets", "supply_chain"))


def assert_recorded(trace, result, name):
    rows = np.searchsorted(result["time"], trace["x"])
    assert (result["time"][rows].tolist(), result[name][rows].tolist()) == (trace["x"], trace["y"])


def test_running_statistics_are_not_averaged_again(page, tmp_path):
    result = page.open(tmp_path, PACKETS)
    (last, *others) = page.search("link.utilization", "signals")["link.utilization"][:4]
    assert number(last) == approx(result["link.utilization"][-1], rel=1e-5) and others == ["", "", ""]
    assert number(page.rows("#bottleneck")[0][2]) == approx(100 * result["link.utilization"][-1], abs=0.05)
    size, times = result["link.size"], result["time"]
    expected = [size[-1], np.diff(times) @ size[:-1] / 120, size.min(), size.max()]
    assert list(map(number, page.search("link size", "signals")["link.size"][:4])) == approx(expected, rel=1e-5)
    assert "link.meanTimeInBlock" in page.search("mean time arrival", "signals")
    assert page.search("link.meanTimeInBlock", "signals")["link.meanTimeInBlock"][4] == "s"
    assert {trace["line"]["shape"] for trace in page.drawn().values()} == {"hv"} and not page.all("#sampled")


def test_a_packed_system_keeps_its_running_statistics(page, tmp_path):
    result = page.open(tmp_path, build(EXAMPLES / "production_line" / "system.toml", tmp_path), "--stop-time", 3000)
    last, mean = page.search("leadTime", "signals")["leadTime"][:2]
    assert (number(last), mean) == (approx(result["leadTime"][-1], rel=1e-5), "")
    assert {"made", "leadTime"} == set(page.texts(".legend .name"))


def test_an_fmu_that_is_no_block(page, tmp_path):
    path = build(str(EXAMPLES / "dead_time" / "regulator.py"), tmp_path)
    result = page.open(tmp_path, path, "--stop-time", 5, "--set", "measured=1")
    assert not page.all("#overview") and path.name in page.text("#files")
    for name, trace in page.drawn().items():
        assert_recorded(trace, result, name.partition(" [")[0])


def test_zooming_into_a_long_run_shows_the_recorded_rows(page, tmp_path):
    result = page.open(
        tmp_path, PACKETS, "--stop-time", 20000, "--step-size", 1, "--record", "*.size", "link.mean*", "link.waiting"
    )
    plot, times = page.plot("link.size", "link.meanTimeInBlock"), result["time"]
    assert len(times) > 20000 and not page.all("#thinned") and page.all("#sampled")
    whole = page.drawn(plot)["link.meanTimeInBlock [s]"]
    assert_recorded(whole, result, "link.meanTimeInBlock")
    assert len(whole["x"]) < 2500 and max(whole["y"]) == result["link.meanTimeInBlock"].max()

    assert page.search("link.waiting", "signals")["link.waiting"][3] == f"≥ {result['link.waiting'].max():g}"

    page.zoom("6,690", 6710)
    near = (times >= 6690) & (times <= 6710)
    for label, trace in page.drawn(plot).items():
        assert_recorded(trace, result, label.removesuffix(" [s]"))
        assert trace["x"][1:-1] == times[near].tolist()
    saved = columns(page.save(f"{plot} .numbers"))
    assert list(saved) == ["time", "link.size", "link.meanTimeInBlock"]
    assert all((saved[name] == result[name][near]).all() for name in saved)


@pytest.mark.parametrize("limit", [("MAX_VALUES", 3000), ("MAX_BYTES", 20000)])
def test_past_a_limit_only_recorded_points_are_kept(limit, page, tmp_path, monkeypatch):
    monkeypatch.setattr(curves, *limit)
    options = ("--set", "expression=sin(time^2)*time", "--record", "y", "--stop-time", 30, "--step-size", 0.001)
    result = page.open(tmp_path, "Formula", *options)
    assert "lows and highs" in page.text("#thinned") and "thinned" in page.text(".legend")
    saved = columns(page.save(".numbers"))
    assert_recorded({"x": saved["time"].tolist(), "y": saved["y"].tolist()}, result, "y")
    assert 200 < len(saved["y"]) < 3000 and saved["time"][[0, -1]].tolist() == [0, 30]
    assert (saved["y"].min(), saved["y"].max()) == (result["y"].min(), result["y"].max())
    page.zoom(10, 10.5)
    trace = page.drawn()["y"]
    assert_recorded(trace, result, "y")
    assert trace["mode"] == "markers"


def test_overlays_one_cursor_and_a_picture(page, tmp_path):
    result = page.open(tmp_path, SUPPLY_CHAIN, "--overlay", "factory.load", "factory_*")
    assert list(page.drawn()) == ["factory.load", "factory_orders.y"]
    assert list(page.drawn(".plot:nth-child(2)")) == [
        "demand.y",
        "shop_orders.y",
        "wholesaler_orders.y",
        "distributor_orders.y",
    ]

    area = page.one(".plot:nth-child(2) .area")
    ActionChains(page.browser).move_to_element_with_offset(area, -area.size["width"] // 4, 0).perform()
    (time,) = set(page.texts(".cursor span"))
    row = np.abs(result["time"] - number(time)).argmin()
    assert number(time) == approx(15, abs=0.2) and number(time) == approx(result["time"][row], rel=1e-9)
    readings = dict(zip(page.texts(".legend .name"), map(float, page.texts(".legend data", "value"))))
    assert readings == {name: result[name][row] for name in result if name != "time"}
    assert len(set(page.texts(".cursor", "getBoundingClientRect().left"))) == 1

    ActionChains(page.browser).click_and_hold().move_by_offset(area.size["width"] // 4, 0).release().perform()
    for plot in (".plot", ".plot:nth-child(3)"):
        assert all(14.5 < trace["x"][0] < 15.5 and 29.5 < trace["x"][-1] < 30.5 for trace in page.drawn(plot).values())
    picture = imread(page.save(".picture"))
    assert picture.shape[:2] == (960, 2200)
    for colour in ((0x1F, 0x6F, 0xB2), (0xD9, 0x62, 0x0B)):
        assert (np.round(255 * picture[..., :3]) == colour).all(axis=2).sum() > 1500
    ActionChains(page.browser).double_click(page.one(".area")).perform()
    assert page.texts("#from, #to", "value") == ["0", "60"]

    page.one("[aria-label='Remove factory.load']").click()
    page.type(".picker input", "demand")
    page.wait(lambda: list(page.drawn()) == ["factory_orders.y", "demand.y"])
    accounts = {name: cells for name, *cells in page.rows("#material-balance")}
    assert number(accounts["factory"][-1]) == approx(result["factory.load"][-1], rel=1e-5)
    entered = np.trapezoid(result["shop_orders.y"], result["time"])
    assert list(map(number, accounts["to_shop"][:2])) == approx([40, entered], rel=1e-3)


def test_material_that_is_lost_between_blocks_is_named(page, tmp_path):
    (tmp_path / "system.toml").write_text("""
        stop_time = 4
        step_size = 1
        connections = ["a.outflow -> b.inflow", "b.outflow -> sampled.inflow"]
        components.a = { block = "DelayN", parameters = { inflow = 10, delayTime = 3 } }
        components.b = { block = "PureDelay" }
        components.sampled = { block = "PureDelay", parameters.samplingPeriod = 0.3 }
    """)
    result = page.open(tmp_path, tmp_path / "system.toml", "--no-conserve")
    lost = result["a.cumulativeOutflow"][-1] - result["b.cumulativeInflow"][-1]
    assert f"does not add up a.outflow → b.inflow: {lost:.4g} less has arrived" in page.text("#material-balance")
    assert len(page.all("#material-balance li")) == 1


def test_what_was_simulated_with_epoch_times_and_a_warning(page, tmp_path):
    table = tmp_path / "in.csv"
    table.write_text("time,inflow,u\n1700000000,1,5\n1700000020,3,-2\n1700000060,0,4\n")
    result = page.open(tmp_path, "PureDelay", "--input", table, "--set", "hasConstantDelayTime=false", "--seed", 7)
    assert "From 1,700,000,000 to 1,700,000,060" in page.text("#summary")
    assert "u = -2.0 is clipped to minDelayTime" in page.text("#warnings")
    assert "seed 7 override" in page.text("#settings") and f"fmu-components {__version__}" in page.text("#settings")
    assert page.text("#overrides dl") == "hasConstantDelayTime false"
    assert (
        f"input in.csv {table.stat().st_size} bytes, SHA-256 {hashlib.sha256(table.read_bytes()).hexdigest()}"
        in page.text("#files")
    )
    assert str(tmp_path) not in (tmp_path / "out.html").read_text()
    assert page.rows("#parameters") == [["hasConstantDelayTime", "false", "", "override"]]
    assert page.search("minDelay", "parameters")["minDelayTime"] == ["0", "", "default"]
    totals = [0, *(result[name][-1] for name in ("cumulativeInflow", "cumulativeOutflow", "load"))]
    assert list(map(number, page.rows("#material-balance")[0][1:])) == approx(totals)
    assert "Nothing is lost" in page.text("#material-balance")
    page.zoom(1700000020, 1700000021)
    page.drawn()
    assert "1,700,000,020.4" in page.texts(".plot:first-child .xtick")


def test_dates_and_units(page, tmp_path):
    (tmp_path / "in.csv").write_text("Date,Orders [kg/h]\n2024-03-29,1\n2024-03-31 12:00,3\n2024-04-04,0\n")
    options = ("--time-unit", "day", "--time-zone", "Europe/Berlin", "--column", "Orders=inflow")
    result = page.open(tmp_path, "PureDelay", "--input", tmp_path / "in.csv", *options, "--set", "delayTime=2.01")
    assert "From 2024-03-29 00:00:00+01:00 to 2024-04-04 00:00:00+02:00" in page.text("#summary")
    assert "inflow is converted from kg/h to kg/day" in page.text("#notes")
    assert page.texts(".plot h3") == ["Rates [kg/day]", "Amounts [kg]", "Totals [kg]"]
    assert [x[:19] for x in page.drawn()["inflow [kg/day]"]["x"]] == [date[:19] for date in result["date"]]
    page.zoom("2024-03-31", "2024-03-31 18:00")
    saved = columns(page.save(".numbers"))
    within = (result["date"] >= "2024-03-31") & (result["date"] < "2024-03-31 18:00:01")
    assert list(saved) == ["time", "date", "inflow", "outflow"]
    assert all(saved[name].tolist() == result[name][within].tolist() for name in saved)


def test_months_have_the_dates_of_the_results(page, tmp_path):
    (tmp_path / "in.csv").write_text("time,inflow\n" + "".join(f"2024-0{month}-01,{month}\n" for month in range(1, 7)))
    result = page.open(tmp_path, "PureDelay", "--input", tmp_path / "in.csv", "--time-unit", "month")
    shown, recorded = (np.array(dates, "datetime64[ms]") for dates in (page.drawn()["inflow"]["x"], result["date"]))
    assert np.abs(shown - recorded).max() <= np.timedelta64(1, "ms")


def test_where_a_run_failed_and_that_text_stays_text(page, tmp_path):
    faulty = (ROOT / "tests" / "blocks" / "faulty.py").as_posix()
    (tmp_path / "system.toml").write_text(f"""
        stop_time = 10
        step_size = 1
        connections = ['{NASTY}.y -> after.u']
        components.'{NASTY}'.block = "{faulty}"
        components.'{NASTY}'.parameters.fault = "raise"
        components.after.block = "DelayFixed"
    """)
    result = page.open(tmp_path, tmp_path / "system.toml", code=1)
    assert f"end at 3. {NASTY} failed at time 3: ZeroDivisionError: 100% wrong (faulty.py" in page.text("#failure")
    assert page.texts(".box.failed", "dataset.name") == [NASTY] and not any(page.texts(".mark.failed", "hidden"))
    plot = page.plot(f"{NASTY}.y")
    assert page.text(f"{plot} .legend .name") == f"{NASTY}.y" and f"{NASTY}.y" in page.search("script", "signals")
    saved = columns(page.save(f"{plot} .numbers"))
    assert saved[f"'{NASTY}.y"].tolist() == result[f"'{NASTY}.y"].tolist() == [0, 1, 2, 3]
    page.save(f"{plot} .picture")
    assert not page.all("main img, main b")


def test_a_run_that_fails_at_its_start_still_says_why(page, tmp_path):
    assert page.open(tmp_path, "Formula", "--set", "expression=1/u", "--stop-time", 1, code=1) is None
    assert re.search("It has no results. Formula failed at time 0", page.text("#failure"))


def test_thousands_of_columns(page, tmp_path):
    values = ("width=1000", "inflow=1", "inflow[999]=7")
    result = page.open(tmp_path, "PureDelay", "--set", *values, "--stop-time", 5, "--step-size", 1)
    assert len(result) > 5000 and page.script("return document.body.scrollHeight") < 6000
    assert page.rows("#material-balance") == [["PureDelay (sum of 1,000 lanes)", "0", "5,030", "4,024", "1,006"]]
    assert_recorded(page.drawn(page.plot("load[999]"))["load[999]"], result, "load[999]")


# The number of points along the wires that lie within a box, and for each wire the boxes at which it begins and ends.
WIRES = """
    const boxes = [...document.querySelectorAll('.box')].map(box => [box.dataset.name, box.querySelector('.frame').getBoundingClientRect()]);
    const at = ({ x, y }, slack) => boxes.find(([, r]) => x > r.left - slack && x < r.right + slack && y > r.top - slack && y < r.bottom + slack)?.[0];
    return [...document.querySelectorAll('.wire')].map(wire => {
      const points = Array.from({ length: 201 }, (_, n) => wire.getPointAtLength(wire.getTotalLength() * n / 200).matrixTransform(wire.getScreenCTM()));
      return [at(points[0], 4), at(points[200], 4), points.filter(point => at(point, -2)).length];
    });
"""


def test_thirty_components_on_a_screen_on_paper_and_on_a_phone(page, tmp_path):
    flows = list(pairwise(f"d{n}" for n in range(20)))
    values = [(f"d{7 * n % 20}", f"f{n}") for n in range(10)]
    back = [("f9", "d0"), ("f2", "d17")]
    wires = [f"{a} => {b}" for a, b in flows if b != "d17"] + [f"{a}.load -> {b}.u" for a, b in values]
    wires += [f"{a}.y -> {b}.inflow" for a, b in back]
    lines = [f"d{n} = {{ block = 'DelayN', parameters.initialValue = {n + 1} }}" for n in range(20)]
    lines += [f"f{n} = {{ block = 'Formula', parameters.expression = '5 + sin(time + u)' }}" for n in range(10)]
    (tmp_path / "system.toml").write_text(
        "\n".join(["stop_time = 20", f"connections = {wires}", "[components]", *lines])
    )
    page.open(tmp_path, tmp_path / "system.toml")
    expected = [[a, b, 0] for a, b in [*flows, *values, *back] if (a, b) != ("d16", "d17")]
    assert sorted(page.script(WIRES)) == sorted(expected)
    assert page.script("return document.body.scrollHeight") < 6500
    assert page.texts("main > section", "id")[0] == "overview"

    plots = len(page.all(".plot"))
    assert len(page.all(".plot .js-line")) < len(page.all(".legend li"))  # those out of sight are not drawn yet
    with page.printed() as paper:
        texts = [sheet.get_textpage().get_text_range() for sheet in paper]
        assert "d19.cumulativeOutflow" in "".join("".join(texts).split())
        drawn = [each for sheet in paper for each in sheet.get_objects() if is_long_curve(each)]
    assert plots == 6 and len(drawn) >= len(page.all(".legend li"))

    ActionChains(page.browser).move_to_element(page.one("[data-name=d1]")).perform()
    assert sorted(page.texts(".wire.lit", "dataset.target")) == ["d1", "d2", "f3"]
    page.one("[data-name=d1]").send_keys(Keys.ENTER)
    assert {row[0].partition(".")[0] for row in page.rows("#signals")} == {"d1"} and len(page.rows("#connections")) == 3

    page.resize(360, 700)
    page.drawn()
    assert page.script("return [innerWidth, document.documentElement.scrollWidth]") == [360, 360]
    assert all(
        right <= 360
        for right in page.texts(
            ".card, .controls > *, .plot button, .plot:first-child .main-svg", "getBoundingClientRect().right"
        )
    )
    area = page.one(".area").rect
    y = area["y"] - page.script("return scrollY") + 50
    for kind, shares in (("touchStart", [0.25]), ("touchMove", [0.5]), ("touchMove", [0.75]), ("touchEnd", [])):
        fingers = [{"x": area["x"] + share * area["width"], "y": y} for share in shares]
        page.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.wait(lambda: list(map(number, page.texts("#from, #to", "value"))) == approx([5, 15], abs=0.1))


def test_wires_keep_clear_of_boxes_in_a_tangled_system(page, tmp_path):
    pairs = sorted({(int(a), int(b)) for a, b in np.random.default_rng(1).integers(30, size=(60, 2))})
    loads = [f"d{a}.load -> f{b}.x{a}" for a, b in pairs]
    lines = [f"d{n}.block = 'DelayN'" for n in range(30)]
    for n in range(30):
        terms = "".join(f" + x{a} / 9" for a, b in pairs if b == n)
        lines.append(f"f{n} = {{ block = 'Formula', parameters.expression = '1{terms}' }}")
    wires = [*loads, *(f"f{n}.y -> d{n}.inflow" for n in range(30))]
    (tmp_path / "system.toml").write_text(
        "\n".join(["stop_time = 1", f"connections = {wires}", "[components]", *lines])
    )
    page.open(tmp_path, tmp_path / "system.toml", "--record", "d0.load")
    assert sorted(page.script(WIRES)) == sorted([*re.findall(r"(\w+)\.", wire), 0] for wire in wires)


def is_long_curve(shape):
    """Whether something in a PDF is a line across a plot, and not straight as the grid's are."""
    left, _, right, _ = shape.get_bounds()
    return shape.type == pdfium.FPDF_PAGEOBJ_PATH and pdfium.FPDFPath_CountSegments(shape) > 20 and right - left > 300
