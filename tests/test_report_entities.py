"""The report's overview and animation of entities, in a browser, against the entity log."""

import re
import time

import numpy as np
import pytest
from pytest import approx
from reader import NASTY, columns, number
from selenium.webdriver import ActionChains, Keys
from support import EXAMPLES, fmu

from fmu_components.report import journal

pytest_plugins = ["reader"]
pytestmark = pytest.mark.xdist_group("report of entities")

LINE, BANK, PACKETS = (EXAMPLES / name / "system.toml" for name in ("production_line", "bank", "packets"))


def logged(page, folder, *arguments):
    """The results and the entity log."""
    result = page.open(folder, *arguments, "--entity-log", folder / "log.csv")
    return result, columns(folder / "log.csv")


def boxes_at(page, moment):
    """For each box that holds entities its caption, and the numbers that its dots stand for."""
    page.type("#clock", moment)
    script = """return [...document.querySelectorAll('.box:has(.caption)')].map(box => [box.dataset.name,
        [...box.querySelectorAll('.caption')].map(each => each.textContent).filter(Boolean).join(', '),
        [...box.querySelectorAll('.dot text')].map(each => +each.textContent.replace(',', '') || 1)])"""
    return {name: (caption, dots) for name, caption, dots in page.script(script)}


def assert_as_logged(page, log, moment):
    is_inside = (log["arrived"] <= moment) & ~(log["left"] <= moment)
    for name, (caption, dots) in boxes_at(page, moment).items():
        count = (is_inside & (log["block"] == name)).sum()
        assert sum(dots) == sum(map(number, re.findall(r"[\d,]*\d", caption))) == count, name


def fates(page):
    return {what: number(count) for count, what in page.rows("#entity-balance")}


def histogram(page):
    bars = [re.split(" to |: ", title) for title in page.texts(".time-in-system .histogram > div", "title")]
    return [*(number(low) for low, _, _ in bars), number(bars[-1][1])], [number(count) for _, _, count in bars]


def test_the_overview_of_a_line_with_failures_and_batches(page, tmp_path):
    result, log = logged(page, tmp_path, LINE, "--stop-time", 5000, "--set", "test.delayTime=3")
    made, shipped = (log["block"] == "blanks").sum(), result["shipped.count"][-1]
    counts = fates(page)
    assert (counts.pop("came"), counts.pop("finished"), sum(counts.values())) == (made, shipped, made - shipped)
    assert f"All {made:,} are accounted for" in page.text("#entity-balance")

    ages = (log["left"] - log["created"])[(log["block"] == "shipped") & (log["left"] >= 1000)]
    assert number(page.text(".time-in-system .verdict")) == approx(result["shipped.meanTimeInSystem"][-1], rel=1e-3)
    assert f"Of {len(ages):,} entities, half took up to {np.median(ages):.4g}" in page.text(".time-in-system")
    edges, bars = histogram(page)
    assert bars == np.histogram(ages, edges)[0].tolist() and sum(bars) == len(ages)

    assert page.text("#bottleneck .verdict") == "test"
    shares = dict(zip(page.texts("#bottleneck th"), page.texts("#bottleneck .bar", "title")))
    working, down, blocked = map(number, shares["press"].split(", "))
    assert down == approx(100 * (1 - result["press.availability"][-1]), abs=0.05)
    assert blocked > 1 and working + blocked < 100 * result["press.utilization"][-1] <= working + blocked + down
    tests = ((log["block"] == "test") & (log["left"] > 1000)).sum()
    assert number(shares["test"]) == approx(100 * 3 * tests / 4000, abs=0.2)

    for moment in (0.5, 777.7, 2345.6, 5000):
        assert_as_logged(page, log, moment)

    # One that failed its test once is followed all the way, also inside its batch.
    entity = log["id"][log["block"] == "mark"][3]
    own = {name: values[log["id"] == entity] for name, values in log.items()}
    page.type("#followed", int(entity))
    rows = page.rows("#entity")
    route = "blanks press buffer test verdict mark press buffer test verdict rack oven unload shipped"
    assert [row[0].split()[0] for row in rows] == route.split() and "oven (in batch" in rows[-3][0]
    passes = page.texts("#entity thead th").index("passes")
    shown = sorted((number(row[1]), number(row[4]), number(row[passes])) for row in rows if "batch" not in row[0])
    assert np.array(shown) == approx(np.array(sorted(zip(own["arrived"], own["left"], own["entity.passes"]))), rel=1e-7)
    page.type("#clock", number(rows[-3][1]) + 4)
    assert re.fullmatch(r"Now in oven \(in batch \d+\): being delayed", page.text("#entity .verdict"))
    assert page.all("[data-name=oven] .dot.followed")


def test_a_pool_as_the_bottleneck_and_all_by_the_keyboard(page, tmp_path):
    result, log = logged(page, tmp_path, BANK)
    assert fates(page)["gave up"] == (log["outcome"] == "timedOut").sum() and len(page.all(".time-in-system")) == 2
    busy = result["counter.utilization"][-1] + result["phone.utilization"][-1]
    assert page.rows("#bottleneck")[0][::2] == ["tellers (phone, counter)", f"{100 * busy:.1f}%"]
    assert f"longest line is in line, with {result['line.meanSize'][-1]:.3g} on average" in page.text("#bottleneck")

    def tab_to(selector):
        for _ in range(60):
            page.press(Keys.TAB)
            if page.script("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#slider")
    page.press(Keys.HOME, Keys.PAGE_UP * 5, Keys.ARROW_LEFT)
    moment = number(page.texts("#clock", "value")[0])
    assert moment == approx(0.499 * 510)
    tab_to("[data-name=line]")
    page.press(Keys.ENTER)
    queued = log["id"][(log["block"] == "line") & (log["arrived"] <= moment) & (log["left"] > moment)]
    assert sorted(map(number, page.texts("#block .inside button"))) == sorted(queued) and len(queued) > 1
    tab_to("#block .inside button")
    page.press(Keys.ENTER)
    assert page.text("#entity .verdict") == "Now in line: queued"

    tab_to("#zoom-all")
    tab_to(".picker input")
    page.press("out.count", Keys.ENTER)
    page.wait(lambda: "out.count" in page.drawn())
    tab_to(".plot .frame")
    page.press(Keys.ARROW_RIGHT * 31, "+", "+", Keys.ENTER)
    row_time = result["time"][30]
    assert number(page.text(".plot:first-child .cursor")) == approx(row_time)
    assert page.texts("#clock, #from, #to", "value") == [
        f"{t:.7g}" for t in (row_time, 0.75 * row_time, 0.75 * row_time + 127.5)
    ]
    area, mark = (page.one(f".plot {part}").rect for part in (".area", ".mark.clock"))
    assert (mark["x"] - area["x"]) / area["width"] == approx(row_time / 510, abs=0.003)
    page.press("0")
    assert page.texts("#to", "value") == ["510"]


def test_crowds_blocking_and_motion(page, tmp_path):
    (tmp_path / "jobs.csv").write_text("time\n" + "0\n" * 150)
    (tmp_path / "system.toml").write_text(f"""
        stop_time = 40
        connections = ["jobs => line", "line => belt", "belt => gate"]
        components.jobs = {{ block = "EntitySource", parameters.arrivalLog = "jobs.csv" }}
        components.line = {{ block = "EntityQueue", parameters.capacity = 100 }}
        components.belt = {{ block = "EntityDelay", parameters = {{ capacity = 5, delayTime = "10" }} }}
        components.gate = {{ block = "EntityService", parameters = {{ queueCapacity = 1, delayTime = "20" }} }}
        components.{NASTY!r}.block = "EntitySink"
    """)
    _, log = logged(page, tmp_path, tmp_path / "system.toml")
    boxes = boxes_at(page, 5)
    assert boxes["belt"] == ("5 being delayed", [5])
    assert (boxes["jobs"][0], boxes["line"][0], sum(boxes["line"][1])) == ("45 blocked", "100 queued", 100)
    boxes = boxes_at(page, 15)
    assert (boxes["belt"][0], boxes["gate"][0]) == ("2 being delayed, 3 blocked", "1 queued, 1 in service")
    assert "waiting" not in page.text("#system, #overview")
    assert_as_logged(page, log, 35)
    # The belt's five places work for 50 + 20 + 10 of their 200, and are blocked for the rest.
    assert page.texts("#bottleneck .bar", "title") == [
        "75.0% working, 0.0% down, 0.0% blocked",
        "40.0% working, 0.0% down, 60.0% blocked",
    ]

    page.type("#clock", 15)
    track, dot = (page.one(f"[data-name=gate] {part}") for part in (".track", ".dot.working rect"))
    centre = dot.rect["x"] + dot.rect["width"] / 2
    assert (centre - track.rect["x"]) / track.rect["width"] == approx(0.25, abs=0.03)
    ActionChains(page.browser).click(dot).perform()
    assert (page.text("#entity h3"), page.text("#entity .verdict")) == ("Entity 1 ×", "Now in gate: in service")
    page.type("#followed", 3)
    assert page.rows("#entity")[2][:7] == ["belt", "0", "0", "10", "30", "30", "left"]

    # While it plays, a handover is seen on its wire.
    page.type("#clock", 9.9)
    page.script(
        "new MutationObserver(() => window.seen ||= travellers.children.length).observe(travellers, { childList: true })"
    )
    page.one("#play").click()
    page.wait(lambda: page.script("return window.seen"))
    page.one("#play").click()
    paused = page.texts("#clock", "value")
    time.sleep(0.2)
    assert page.texts("#clock", "value") == paused and page.text("#play") == "Play" and not page.all("#travellers .dot")
    page.one("#speed").send_keys("100")
    page.one("#play").click()
    page.wait(lambda: page.texts("#clock", "value") == ["40"] and page.text("#play") == "Play")
    assert not page.all("main img, main b")


def test_a_block_that_is_down_stops_its_entities_also_inside_an_fmu(page, tmp_path):
    (tmp_path / "in.csv").write_text("time,arrivals,down\n0,3,0\n2,3,1\n6,3,0\n20,3,0\n")
    page.open(tmp_path, fmu("EntityService"), "--input", tmp_path / "in.csv", "--set", "delayTime=5")
    assert [boxes_at(page, moment)[""][0] for moment in (1, 4, 8, 10, 19.5)] == [
        "2 queued, 1 in service",
        "2 queued, 1 stopped",
        "2 queued, 1 in service",
        "1 queued, 1 in service",
        "empty",
    ]
    assert page.texts("#bottleneck .bar", "title") == ["75.0% working, 20.0% down, 0.0% blocked"]
    assert fates(page) == {"came": 3, "finished": 3} and page.text(".time-in-system .verdict") == "14 on average"


def test_entities_wait_at_the_first_free_point(page, tmp_path):
    (tmp_path / "in.csv").write_text("time,arrivals\n0,1\n1,2\n2,3\n5.5,4\n20,4\n")
    values = ("capacity=3", "delayTime=5", "waitAtPoints=true", "path=0 0; 1 0; 2 0")
    page.open(tmp_path, "EntityDelay", "--input", tmp_path / "in.csv", "--set", *values)
    page.type("#clock", 5.7)
    places = zip(page.texts(".dot", "getBoundingClientRect().left"), page.texts(".dot", "dataset.id"))
    assert [id for _, id in sorted(places)] == ["4", "2", "3"]


def test_a_hundred_thousand_entities(page, tmp_path):
    result = page.open(tmp_path, PACKETS, "--stop-time", 51000, "--step-size", 500)
    assert fates(page)["came"] == result["source.departures"][-1] > 100_000 and not page.all("#cut")
    assert sum(histogram(page)[1]) == result["link.departures"][-1]
    boxes, row = boxes_at(page, 50000), result["time"] == 50000
    assert [sum(boxes[name][1]) for name in ("buffer", "link")] == [
        result[f"{name}.size"][row] for name in ("buffer", "link")
    ]
    page.type("#followed", "100,000")
    assert [row[0] for row in page.rows("#entity")] == ["source", "buffer", "link"]


def test_past_its_limit_the_animation_ends_and_the_overview_does_not(page, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MAX_STAYS", 10000)
    result, log = logged(page, tmp_path, LINE, "--stop-time", 10000)
    end = number(page.text("#cut").removeprefix("The animation ends at ").partition(" min")[0])
    assert 3000 < end < 7000 and "estimated" in page.text(".time-in-system")
    assert_as_logged(page, log, end)
    assert fates(page)["finished"] == result["shipped.count"][-1] == (log["block"] == "shipped").sum()
    ages = (log["left"] - log["created"])[(log["block"] == "shipped") & (log["left"] >= 1000)]
    edges, bars = histogram(page)
    assert bars == approx(np.histogram(ages, edges)[0], abs=3)
