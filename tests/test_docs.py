"""The manual's examples run, in order, page by page.

A block with a title is a file for those after it. An `output` block has lines that the example before it must print.
"""

import os
import re
import runpy
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, require_libpython

from fmu_components.conformance.hosts import execute, program, python_with

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


def has_examples(page):
    return any(language in ("sh", "python") for language, _, _ in FENCE.findall(page.read_text()))


def page_name(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=page_name)
def test_the_examples_run(page, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for language, title, code in FENCE.findall(page.read_text()):
        if title:
            (tmp_path / title).write_text(code)
        elif language == "output":
            assert [line for line in printed.splitlines() if line in code.splitlines()] == code.splitlines(), printed
        elif language == "python":
            host = re.search(r"from (pyfmi|libcosimpy)", code)
            printed = execute([python_with(host[1]) if host else sys.executable, "-c", code], tmp_path)
        elif language == "sh":
            for name in re.findall(r"^(omc|OMSimulator) ", code, re.MULTILINE):
                program(name)
            if "--standalone" in code:
                require_libpython()
            printed = execute(["bash", "-eo", "pipefail", "-c", code], tmp_path, environment)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)
            ]


def test_the_block_reference_is_current():
    assert (ROOT / "docs" / "blocks.md").read_text() == runpy.run_path(ROOT / "docs" / "generate.py")["reference"]()
