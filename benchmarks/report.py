"""The report: how fast it opens and zooms in Chromium, and what following the entities costs a run."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import EXAMPLES, SCRATCH, heading, linked, row
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from fmu_components import System
from fmu_components.conformance.hosts import program
from fmu_components.report.messages import Messages
from fmu_components.report.page import Report
from fmu_components.report.provenance import Request
from fmu_components.systems.plan import Plan
from fmu_components.systems.simulation import run

PACKETS = EXAMPLES / "packets" / "system.toml"
OPENING, ZOOMING = 2.0, 0.2

_UNTIL_PAINTED = "%s; requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() / 1000)))"
_SHOW_PLOTS = "document.getElementById('plots').scrollIntoView()"


def services(count: int, entities: int) -> System:
    source = ("EntitySource", {"interarrivalTime": "exponential(0.8)"})
    return linked(
        [source, *[("EntityService", {"delayTime": "exponential(1)"})] * count, ("EntitySink", {})], entities / 0.8
    )


def with_journal(system: System, page: Path | None = None) -> None:
    with Plan(system) as plan:
        report = Report(plan, Request("system.toml", {}, ()))
        run(plan, [report], [report.between_steps], on_start=report.begin)
        if page:
            page.write_bytes(report.page(Messages()))


def chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = [
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
        "window-size=1400,1000",
    ]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def visit(page: Path) -> tuple[float, float, float, float]:
    """In a new browser, the seconds until the first plots are painted, and those of the slowest of six zooms.

    Each comes with the CPU time of the page's own thread, which a busy machine changes less.
    """
    with chromium() as browser:

        def until_painted(script: str) -> tuple[float, float]:
            """The page's clock, and its CPU time."""
            end = browser.execute_async_script(_UNTIL_PAINTED % script)
            metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            return end, next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        time.sleep(2)  # for the browser's own start
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        browser.get(page.as_uri())
        WebDriverWait(browser, 60, 0.01).until(lambda _: browser.execute_script("return document.body.className"))
        until_painted(_SHOW_PLOTS)
        clicks = [f"document.getElementById('zoom-{way}').click()" for way in ["in"] * 5 + ["all"]]
        marks = [until_painted(script) for script in ["", *clicks]]
    return *marks[0], *np.diff(marks, axis=0).max(axis=0)


def in_a_browser() -> None:
    heading("The report in Chromium, seconds", "run", "MB", "opens", "CPU", "zooms", "CPU")
    page = SCRATCH / "report.html"

    def packets(*options: object) -> None:
        words = [sys.executable, "-m", "fmu_components", "run", PACKETS, *options, "--report", page]
        subprocess.run(list(map(str, words)), check=True)

    delays = [("DelayN", {"inflow": 5, "delayTime": 60}), *[("DelayN", {"delayTime": 6})] * 29]
    for label, write in (
        ("the packets example", packets),
        ("30 entity blocks, 2,000 entities", partial(with_journal, services(28, 2000), page)),
        ("30 material delays, 20,000 rows", partial(with_journal, replace(linked(delays, 400), step_size=0.02), page)),
        ("packets, 100,000 entities", partial(packets, "--stop-time", 50_000)),
        ("the same with 100,000 rows", partial(packets, "--stop-time", 50_000, "--step-size", 0.5)),
        ("a line of five services, 100,000 entities", partial(with_journal, services(5, 100_000), page)),
    ):
        write()
        opened, opening_cpu, zoomed, zooming_cpu = map(min, zip(*(visit(page) for _ in range(3))))
        row(
            label,
            page.stat().st_size / 1e6,
            _against(opened, OPENING),
            opening_cpu,
            _against(zoomed, ZOOMING),
            zooming_cpu,
        )


def _against(taken: float, limit: float) -> str:
    return f"{taken:.2f} (limit {limit:g}{'' if taken <= limit else ', missed'})"
