"""A reader of reports: headless Chromium with no network. It is a plugin of pytest, so PYTEST_DONT_REWRITE."""

import base64
import csv
import os

import numpy as np
import pypdfium2
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from fmu_components.cli import main
from fmu_components.conformance.hosts import program

NASTY = '=1+</script><img src=x onerror=alert(1)><b>,"{{7*7}}'
FLAGS = ("headless", "disable-gpu", "disable-background-networking", "disable-component-update")


@pytest.fixture(scope="module")
def reader():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (*FLAGS, *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        browser.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "America/Lima"})
        yield Reader(browser)


@pytest.fixture
def page(reader):
    """The reader, who must meet no error."""
    yield reader
    reader.check_log()


def columns(path):
    """A CSV file's numbers by heading, with NaN for a blank. Other columns stay text."""
    with path.open(encoding="utf-8") as file:
        headings, *rows = csv.reader(file)
    texts = ("date", "block", "outcome")
    return {
        name: np.array(cells if name.endswith(texts) else [float(cell or "nan") for cell in cells])
        for name, cells in zip(headings, zip(*rows))
    }


def number(text):
    return float(text.replace(",", "").split()[0].rstrip("%"))


class Reader:
    def __init__(self, browser):
        self.browser, self.script = browser, browser.execute_script

    def open(self, folder, target, *options, code=0):
        """Run with a report, open that, and return the run's CSV."""
        self.folder, files = folder, ("-o", folder / "out.csv", "--report", folder / "out.html")
        assert main(list(map(str, ("run", target, *options, *files)))) == code
        self.resize(1280, 1000)
        self.browser.get((folder / "out.html").as_uri())
        self.wait(lambda: self.script("return document.body.className") or self.check_log())
        assert self.script("return performance.getEntriesByType('resource').length") == 0
        return columns(folder / "out.csv") if (folder / "out.csv").exists() else None

    def check_log(self):
        assert [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"] == []

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def wait(self, condition):
        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        """The first such element, brought into sight."""
        element = self.browser.find_element(By.CSS_SELECTOR, selector)
        self.script("arguments[0].scrollIntoView({ block: 'center' })", element)
        return element

    def texts(self, selector, part="innerText ?? each.textContent"):
        return self.script(f"return [...document.querySelectorAll(arguments[0])].map(each => each.{part})", selector)

    def text(self, selector):
        return " ".join(" ".join(self.texts(selector)).split())

    def rows(self, selector):
        return self.texts(
            f"{selector} tbody tr", "cells && [...each.cells].map(cell => cell.innerText.trim().split('\\n')[0])"
        )

    def type(self, selector, text):
        """Replace a field's text, and press Enter."""
        self.one(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, str(text), Keys.ENTER)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def search(self, query, table):
        """The rows that are found, by their first cells."""
        self.type("#search", query)
        return {name: cells for name, *cells in self.rows(f"#{table}")}

    def plot(self, *names):
        """Add a plot of these signals, and return its selector."""
        plot = f".plot:nth-child({len(self.all('.plot')) + 1})"
        self.one("#add-plot").click()
        self.wait(lambda: self.all(plot))
        for count, name in enumerate(names, 1):
            self.type(f"{plot} .picker input", name)
            self.wait(lambda count=count: len(self.all(f"{plot} .legend li")) == count)
        return plot

    def zoom(self, start, end):
        self.one("#zoom-all").click()
        self.type("#from", start)
        self.type("#to", end)

    def drawn(self, plot=".plot"):
        """What Plotly has been given once a plot is in sight: each trace, by name."""
        chart = self.one(f"{plot} .chart")
        self.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0], 30))")
        return {trace["name"]: trace for trace in self.wait(lambda: self.script("return arguments[0].data", chart))}

    def save(self, button):
        """The file that a button downloads."""
        folder = self.folder / f"download-{len(list(self.folder.iterdir()))}"
        folder.mkdir()
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.one(button).click()
        return self.wait(lambda: [path for path in folder.iterdir() if path.suffix in (".csv", ".png")])[0]

    def printed(self):
        return pypdfium2.PdfDocument(base64.b64decode(self.browser.print_page()))
