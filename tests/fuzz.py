"""Fuzz a parser with atheris: `python tests/fuzz.py TARGET -max_total_time=60`.

A target may only refuse its input with an InputError. Make a test of any input that does more.
"""

import json
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["fmu_components"]):
    from fmu_components.blocks.entity_service import EntityService
    from fmu_components.blocks.pure_delay import PureDelay
    from fmu_components.core.errors import InputError
    from fmu_components.kernels.expression import Expression
    from fmu_components.packaging.registry import make_component
    from fmu_components.slave import state_bytes
    from fmu_components.systems.system_file import parse_system
    from fmu_components.systems.table import Table

ROOT = Path(__file__).parent.parent


def running(block):
    block.enter_initialization_mode()
    block.exit_initialization_mode()
    return block


def expression(text):
    parsed = Expression(text)
    names, attributes = dict.fromkeys(parsed.names, 2.0), list(parsed.attributes)
    parsed.compile("x", names, attributes, Random(1), is_time=False)([0.0] * len(attributes))


def saved_state(version, text):
    # With the right checksum, or nothing would get past it.
    data = b"%s%d %08x %s" % (state_bytes.MAGIC, version, zlib.crc32(text.encode()), text.encode())
    component = make_component(PureDelay, {"nOutflows": 2})
    component.restore(state_bytes.from_bytes(data, component.keeper))


def sample_state(version):
    return json.loads((ROOT / "tests" / "states" / f"PureDelay-{version}.json").read_text())["state"].split(" ", 4)[4]


def table(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.csv").write_bytes(text.encode())
        read = Table(Path(folder, "in.csv"))
    read.refuse_several_series(read.others)
    for column in read.others:
        read.numbers(column)


def history(text):
    running(PureDelay({"hasExogenousHistory": True, "initialValue": 1, "history": text})).do_step(0, 1)


def records(text):
    running(EntityService({"arrivals": 2, "entitiesIn": text})).do_step(0, 2)


TARGETS = {
    "expression": (expression, ["a * entity.size + uniform(1, b) if time > 2 ^ 3 else max(-1, round(x), 1e9 // 3)"]),
    "table": (
        table,
        [
            "Date,u\n31/01/24 8:00+01:00,1\n",
            "#1\ndouble u(1,2)\n0 1\n",
            "A title\ntime;inflow [kg]\n0;1,5\n2;1.200,5\n",
            'time,u\n0,"1"\n1e3,true\n',
        ],
    ),
    **{f"state-{version}": (partial(saved_state, version), [sample_state(version)]) for version in (1, 2)},
    "system": (
        lambda text: parse_system(text, Path()),
        [path.read_text() for path in ROOT.glob("examples/*/system.toml")],
    ),
    "history": (history, ["[0 1; 2, 3; 4e0 0]"]),
    "records": (records, ['[{"number":1,"id":4,"size":2.5,"x":1},{"number":2}]']),
}


def attempt(target, data):
    with suppress(InputError):
        TARGETS[target][0](data.decode(errors="replace"))


if __name__ == "__main__":
    target = sys.argv.pop(1)
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(TARGETS[target][1]):
            Path(corpus, str(number)).write_text(sample)
        atheris.Setup([*sys.argv, corpus], lambda data: attempt(target, data))
        atheris.Fuzz()
