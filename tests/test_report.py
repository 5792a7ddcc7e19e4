"""The report, in headless Chromium."""

import os
import time

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from support import command

from fmu_components.conformance.hosts import program

NASTY = "</script><img src=x onerror=alert(1)><b>"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
        "window-size=1200,1500",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


def show(browser, folder, *arguments):
    done = command("run", *arguments, "--report", "out.html", folder=folder)
    assert done.returncode == 0, done.stderr
    browser.get((folder / "out.html").as_uri())
    WebDriverWait(browser, 30).until(lambda _: browser.find_elements(By.CSS_SELECTOR, ".panel .js-line"))
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def slide(browser, position):
    browser.execute_script(f"slider.value = {position}; slider.dispatchEvent(new Event('input'))")
    return browser.find_element(By.ID, "stage").get_attribute("aria-label")


def coloured_centre(browser):
    """The mean x of the dots on the canvas, in the page's pixels."""
    return browser.execute_script("""
        const { data, width } = stage.getContext('2d').getImageData(0, 0, stage.width, stage.height), xs = [];
        for (let i = 0; i < data.length; i += 4)
          if (data[i + 3] > 250 && Math.max(...data.slice(i, i + 3)) - Math.min(...data.slice(i, i + 3)) > 90) xs.push(i / 4 % width);
        return xs.reduce((a, b) => a + b) / xs.length / 2;""")


def test_wiring_plots_statistics_and_animation(browser, tmp_path):
    (tmp_path / "system.toml").write_text(f"""
        stop_time = 20
        connections = ["source.departures -> {NASTY}.arrivals"]
        components.source = {{ block = "EntitySource", parameters = {{ interarrivalTime = "2 if time < 5 else 99" }} }}
        components."{NASTY}" = {{ block = "EntityService", parameters = {{ delayTime = "5", path = "0 0; 1 0" }} }}
    """)
    show(browser, tmp_path, "system.toml")
    assert browser.find_elements(By.CSS_SELECTOR, "img, b") == []
    assert NASTY in browser.find_element(By.CSS_SELECTOR, "svg.wiring").text
    assert f"{NASTY}.size" in browser.find_element(By.ID, "plots").text
    assert f"{NASTY}.departures 3 1.2 0 3" in browser.find_element(By.ID, "statistics").text

    assert slide(browser, 6.5 / 20) == f"{NASTY}: 2 waiting, 1 being delayed"
    slide(browser, 13 / 20)
    early = coloured_centre(browser)
    slide(browser, 16 / 20)
    assert (early, coloured_centre(browser)) == pytest.approx((330 + 0.2 * 740, 330 + 0.8 * 740), abs=2)

    slide(browser, 0)
    slider, play = browser.find_element(By.ID, "slider"), browser.find_element(By.ID, "play")
    play.click()
    WebDriverWait(browser, 30).until(lambda _: float(slider.get_attribute("value")) > 0)
    play.click()
    paused = slider.get_attribute("value")
    time.sleep(0.2)
    assert (slider.get_attribute("value"), play.text) == (paused, "Play")
    Select(browser.find_element(By.ID, "speed")).select_by_value("10")
    slide(browser, 0.9)
    play.click()
    WebDriverWait(browser, 30).until(lambda _: browser.find_element(By.ID, "clock").text == "time 20")

    first = browser.find_element(By.CSS_SELECTOR, ".panel .nsewdrag")
    ActionChains(browser).move_to_element(first).click_and_hold().move_by_offset(50, 0).move_by_offset(
        50, 0
    ).release().perform()
    ranges = "return [...document.querySelectorAll('.js-plotly-plot')].map(plot => plot.layout.xaxis.range)"
    WebDriverWait(browser, 30).until(lambda _: all(9 < low < high < 14 for low, high in browser.execute_script(ranges)))


def test_a_hundred_thousand_entities_draw_a_bounded_amount(browser, tmp_path):
    (tmp_path / "in.csv").write_text("time,arrivals\n" + "".join(f"{t},{50 * t}\n" for t in range(2001)))
    values = ("capacity=5000", "delayTime=120", "path=0 0; 5 1; 9 0")
    show(browser, tmp_path, "EntityService", "--input", "in.csv", "--step-size", 0.1, "--set", *values)
    browser.execute_script(
        "const pen = stage.getContext('2d'), arc = pen.arc; window.dots = 0; pen.arc = (...a) => { dots++; arc.apply(pen, a); }"
    )
    assert slide(browser, 1).endswith("waiting, 5000 being delayed")
    assert browser.execute_script("return dots") <= 3024
    assert browser.execute_script("return document.querySelector('.js-plotly-plot').data[0].x.length") <= 3000
    assert "arrivals 100000 " in browser.find_element(By.ID, "statistics").text


def test_dates_on_the_axes_and_the_clock(browser, tmp_path):
    (tmp_path / "in.csv").write_text("time,arrivals\n2024-02-28 08:00+09:00,1\n2024-03-03 08:00+09:00,2\n")
    show(browser, tmp_path, "EntityService", "--input", "in.csv", "--time-unit", "day", "--record", "size", "arrivals")
    slide(browser, 0.5)
    assert browser.find_element(By.ID, "clock").text == "2024-03-01 08:00:00"
    assert "Feb 29" in browser.find_element(By.ID, "plots").text
    zoom = "{'xaxis.range[0]': '2024-02-29', 'xaxis.range[1]': '2024-03-01 06:30'}"
    browser.execute_script(f"Plotly.relayout(document.querySelector('.panel'), {zoom})")
    shown = "return document.querySelectorAll('.panel')[1].layout.xaxis.range.join()"
    WebDriverWait(browser, 10).until(lambda _: browser.execute_script(shown).startswith("2024-02-29"))
    assert "06:30" in browser.execute_script(shown)
