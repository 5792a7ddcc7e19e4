"""Fuzz a parser with atheris: `python tests/fuzz.py TARGET -max_total_time=60`.

A target may only refuse its input with an InputError, and `spelling` also checks what is read. Make a test of any input that does more.
"""

import csv
import json
import logging
import re
import sys
import tempfile
import zipfile
import zlib
from collections import deque
from contextlib import suppress
from copy import deepcopy
from datetime import datetime, timedelta, timezone
from functools import cache, partial
from io import BytesIO, StringIO
from pathlib import Path
from random import Random

import atheris
import openpyxl

with atheris.instrument_imports(include=["fmu_components"]):
    from fmu_components.blocks.entity_service import EntityService
    from fmu_components.blocks.pure_delay import PureDelay
    from fmu_components.core.errors import InputError
    from fmu_components.kernels.expression import Expression
    from fmu_components.packaging.archives import zipped
    from fmu_components.packaging.registry import is_built_in, make_component
    from fmu_components.packed import block as packed
    from fmu_components.slave import state_bytes
    from fmu_components.systems import packing, stations  # noqa: F401, so that they are instrumented
    from fmu_components.systems.fmus.description import Description
    from fmu_components.systems.journal import Journal
    from fmu_components.systems.plan import Plan
    from fmu_components.systems.system import System
    from fmu_components.systems.system_file import load, parse_system
    from fmu_components.systems.table import Table

import test_ssp_rules as ssp
from probes import probe
from support import SCRATCH, block

ROOT = Path(__file__).parent.parent
STATES = {path.stem: json.loads(path.read_text()) for path in sorted(ROOT.glob("tests/states/*.json"))}


def running(block):
    block.enter_initialization_mode()
    block.exit_initialization_mode()
    return block


def expression(text):
    parsed = Expression(text)
    names, attributes = dict.fromkeys(parsed.names, 2.0), list(parsed.attributes)
    parsed.compile("x", names, attributes, Random(1), is_time=False)([0.0] * len(attributes))


def sealed(state, version):
    """With the right checksum, or nothing would get past it. A packed system's has its components' within."""
    with suppress(LookupError, TypeError, AttributeError):
        parts = {name: sealed(each, version).decode() for name, each in state["own"]["components"].items()}
        state = {**state, "own": json.dumps({**state["own"], "components": parts}).encode().hex()}
    text = json.dumps(state).encode()
    return b"%s%d %08x %s" % (state_bytes.MAGIC, version, zlib.crc32(text), text)


def opened(text):
    state = json.loads(text.split(" ", 4)[4])
    if "own" in state:
        own = json.loads(bytes.fromhex(state["own"]))
        state["own"] = {**own, "components": {name: opened(each) for name, each in own["components"].items()}}
    return state


def saved_state(text):
    """Its input is the name of one of the `STATES`, and a state for that block."""
    try:
        ((name, state),) = json.loads(text).items()
        saved = STATES[name]
    except (ValueError, LookupError, AttributeError, RecursionError):
        raise InputError("no state") from None
    component = make_component(packed_works() if name.startswith("works") else saved["block"], saved["values"])
    component.restore(state_bytes.from_bytes(sealed(state, int(name[-1])), component.keeper))


def sample_states(pattern):
    return [json.dumps({name: opened(saved["state"])}) for name, saved in STATES.items() if re.fullmatch(pattern, name)]


@cache
def packed_works():
    classes = []
    make = packed.packed_class
    packed.packed_class = lambda *arguments: classes.append(make(*arguments)) or classes[0]
    packing.build(ROOT / "tests" / "blocks" / "works.toml", SCRATCH)
    return classes[0]


def written(name, text):
    (SCRATCH / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return SCRATCH / name


def planned(name, values=None, **settings):
    """All that comes before a run."""
    with Plan(System({"": block(name, **values or {})}, stop_time=1, **settings)) as plan:
        if plan.calendar and plan.table:
            plan.calendar.texts(plan.table.times)


def table(text, name="in.csv", **settings):
    planned("PureDelay", input=written(name, text), **{"time_unit": "day", **settings})


def dates(text):
    for settings in ({"time_unit": "month"}, {"time_zone": "Europe/Berlin"}, {"date_order": "dmy"}):
        with suppress(InputError):
            table("date;inflow [kg/month]\n" + "".join(f"{line};1\n" for line in text.splitlines()), **settings)


DAYS = "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d.%m.%y|%d/%m/%Y|%m/%d/%Y|%m/%d/%y|%d-%m-%Y|%d-%b-%y|%b %d, %Y|%a, %d %B %Y|%Y%m%d"
CLOCKS = "| %H:%M| %H:%M:%S|T%H:%M:%S.%f|, %I:%M %p| %I:%M:%S %p| %H.%M| %H-%M-%S|T%H%M%S| %H:%M:%S,%f"


def spelling(data):
    """Known rows, in a spelling that the bytes choose, have to be read right or refused."""
    provider = atheris.FuzzedDataProvider(data)
    pick, between = provider.PickValueInList, provider.ConsumeIntInRange
    day, clock = pick(DAYS.split("|")), pick(CLOCKS.split("|"))
    suffix = pick(["", "", "%z", " %z", " UTC%z", " %Z"]) if ":" in clock else ""
    zone = timezone(timedelta(minutes=30 * between(-24, 28)) if "z" in suffix else timedelta())
    moments, values = [datetime(2020, 1, 1, tzinfo=zone) + timedelta(between(0, 3000))], []
    for _ in range(between(1, 4)):
        moments.append(moments[-1] + timedelta(between(1, 40), minutes=between(0, 1439) if clock else 0))
    delimiter, (group, mark) = pick(list(",;\t|")), pick([("", "."), ("", ","), (",", "."), (".", ","), (" ", ",")])
    lines = [*pick([[], [["Report"]], [["Plant", "North"], []]]), [pick(["Date", "time", "When"]), "u"]]
    for moment in moments:
        values.append(between(-(10**7), 10**7) / 10 ** (digits := between(0, 3)))
        number = f"{values[-1]:,.{digits}f}".translate({ord(","): group, ord("."): mark})
        lines.append([moment.strftime(day + clock + suffix), number])
    csv.writer(text := StringIO(), delimiter=delimiter).writerows(lines)
    read = Table(written("in.csv", text.getvalue().encode(pick(["utf-8", "utf-8-sig", "utf-16"]))))
    expected = [moment.astimezone(timezone.utc).replace(tzinfo=None) for moment in moments]
    assert read.dates.moments.tolist() == expected and bool(read.dates.zone) == bool(suffix), lines
    # Between commas, a lone 1.234 has a decimal point.
    assert read.numbers(1).tolist() == values or (delimiter, group) == (",", "."), lines


def system(text):
    """With the files of all examples beside it. Other blocks than ours could be any code."""
    parsed = parse_system(text, SCRATCH)
    if all(is_built_in(spec.get("block")) for spec in parsed.components.values()):
        with Plan(parsed):
            pass


def sample_systems():
    for path in ROOT.glob("examples/*/*.csv"):
        written(path.name, path.read_bytes())
    return [path.read_text() for path in ROOT.glob("examples/*/system.toml")]


def units(text):
    first, second, *_ = *text.splitlines(), "", ""
    with suppress(InputError):
        planned("PlugFlow", {"velocity": first, "coolingTime": second}, time_unit="h")
    with suppress(InputError):
        planned("EntityDelay", {"delayTime": f"2 {first}"}, time_unit=second)
    planned("Stock", input={"time [h]": [0, 1], f"inflow [{first}]": [1, 2], f"outflow [{second}]": [1, 2]})


def with_member(archive, name, text):
    """The same archive, with another text in one file."""
    changed = BytesIO()
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(changed, "w") as new:
        for each in old.namelist():
            new.writestr(each, text if each == name else old.read(each))
    return changed.getvalue()


def member(archive, name):
    return zipfile.ZipFile(archive).read(name).decode()


def sample_workbook():
    book = openpyxl.Workbook()
    for row in (
        ["Orders"],
        ["date", "inflow", "note", "delayTime"],
        [datetime(2024, 2, 28), 1.5, timedelta(hours=36), True],
    ):
        book.active.append(row)
    book.active.append([datetime(2024, 3, 1, 8), "2.5", "=1+2", 3])
    book.save(SCRATCH / "sample.xlsx")
    return SCRATCH / "sample.xlsx"


def workbook(data):
    table(data, "in.xlsx", columns={"inflow": "inflow"})


def description(text):
    Description(written("modelDescription.xml", text).parent).sized({"n": 3})


def structure(text):
    with Plan(load(written("in.ssd", text))):
        pass


def sample_structure():
    for name, path in {"a.fmu": probe(unit="kg/s"), "b.fmu": probe(3, unit="t/h")}.items():
        written(name, path.read_bytes())
    linear = '<LinearTransformation factor="2" offset="1"/>'
    mapped = ssp.binding(mapping=f'<MappingEntry source="k" target="a.gain">{linear}</MappingEntry>', k=3)
    parts = [
        ssp.component("a", ssp.binding(u='<Real value="5" unit="g/s"/>'), source="a.fmu"),
        ssp.system("inner", [ssp.component("b", source="b.fmu")], [ssp.connection("in", "b.u")], **{"in": "input"}),
    ]
    wires = [ssp.connection("a.y", "inner.in", linear), ssp.connection("k", "a.gain"), ssp.connection("a.x", "out")]
    top = ssp.system("top", parts, wires, [mapped, ssp.binding(k=2)], k="parameter <Real/>", out="output <Real/>")
    return ssp.description(top)


def sample_archive():
    fmu = zipped({"modelDescription.xml": member(probe(), "modelDescription.xml").encode()})
    top = ssp.description(ssp.system("top", [ssp.component("a")]))
    return zipped({"SystemStructure.ssd": top.encode(), "resources/a.fmu": fmu})


def history(text):
    running(PureDelay({"hasExogenousHistory": True, "initialValue": 1, "history": text})).do_step(0, 1)


def records(text):
    running(EntityService({"arrivals": 2, "entitiesIn": text})).do_step(0, 2)


WORKBOOK, SHEET = sample_workbook(), "xl/worksheets/sheet1.xml"

TARGETS = {
    "expression": (expression, ["a * entity.size + uniform(1, b) if time > 2 ^ 3 else max(-1, round(x), 1e9 // 3)"]),
    "table": (
        table,
        [
            "Date,inflow\n31/01/24 8:00+01:00,1\n",
            "A title\ntime;inflow [kg/h]\n0;1,5\n2;1.200,5\n",
            'time,inflow,Article\n0,"1",A\n0,2,A\n1e3,true,B\n',
        ],
    ),
    "dates": (
        dates,
        [
            "2024-01\n2024-02",
            "2024-03-31T02:30:00.5+02:00\n2024-10-27 2:30Z",
            "31.01.24 8:00\n29.2.2024 8:00",
            "March 31, 2024\n1-Apr-24 8:00 PM",
            "2024-W52\n2025-W01",
            "202312\n202401",
            "20240131\n45382\n1709078400",
            "8:30\n36:00:00",
        ],
    ),
    "spelling": (spelling, [bytes(range(60)), bytes(range(255, 0, -3))]),
    "encoding": (
        table,
        ["Läger €\ntime;inflow [Stück/d]\n0;1,5\n".encode(code) for code in ("cp1252", "utf-16", "utf-8")],
    ),
    "workbook-archive": (workbook, [WORKBOOK.read_bytes()]),
    "ssp-archive": (
        lambda data: load(written("in.ssp", data)),
        [sample_archive()],
    ),
    "units": (units, ["kg/h\nt/min", "3.6 km/h\n2 days", "pallets per day\nkW", "m3/s\nkg.s-1", "degC\nweek"]),
    "workbook": (
        lambda text: workbook(with_member(WORKBOOK, SHEET, text)),
        [member(WORKBOOK, SHEET)],
    ),
    "modelica-table": (table, ["#1\n# orders\ndouble inflow(2,2) # comment\n0 1.5\n2, 1200;\n"]),
    "arrival-log": (
        lambda text: planned("EntitySource", {"arrivalLog": written("log.csv", text)}, time_unit="min"),
        ["Arrived;Work [h];entity.size\n14.05.2024 08:30;0,5;1\n14.05.2024 08:45;0,25;2\n", "time,id,a b\n0,1,2\n"],
    ),
    "long-table": (
        partial(table, lanes="Art", interpolate=True),
        ["time,Art,inflow [kg/h],delayTime\n0,007,1,2\n0,7,2,3\n1,7,0,3\n1,7,4,3\n2,B,1,1\n"],
    ),
    "ssp": (structure, [sample_structure()]),
    **{
        f"description-{version}": (
            description,
            [
                member(path, "modelDescription.xml")
                for path in (
                    probe(version, unit="kg/s"),
                    packing.build("Stock", SCRATCH, fmi=version, values={"width": 2}),
                )
            ],
        )
        for version in (2, 3)
    },
    "journal": (
        lambda text: Journal(written("journal.csv", text)),
        ['delayTime,seed,load,key\n2,1,4.5,0a1b\n\'-x,seed,mean(load),key\n"a,b",1,nan,0a1c\n'],
    ),
    "state-1": (saved_state, sample_states("(?!Depot).*-1")),
    "state-2": (saved_state, sample_states("(?!works).*-2")),
    "packed-state": (saved_state, sample_states("works.*")),
    "system": (system, sample_systems()),
    "history": (history, ["[0 1; 2, 3; 4e0 0]"]),
    "records": (records, ['[{"number":1,"id":4,"size":2.5,"x":1},{"number":2}]']),
}


WORD = re.compile(rb"(?<![\w.+-])(?!\d{7,10},)[\w.+-]+")  # not those that fill a random generator's state
PIECE = re.compile(rb'<[^<>]*/>| \w+="[^"]*"|\[[^][]*\]|\{[^{}]*\}|^.*\n', re.MULTILINE)
ODD = b"0 -1 1.5 9999 99999999999 1e308 1e999 nan null true x [] {} 1e-320 \xc2\xb2 \xd9\xa3".split()
ACCEPTED = deque(maxlen=5000)


def holders(tree):
    """The lists and objects within some JSON."""
    if isinstance(tree, list | dict) and 0 < len(tree) < 600:  # a random generator's state is longer
        yield tree
        for each in tree.values() if isinstance(tree, dict) else tree:
            yield from holders(each)


def mutated_json(data, random):
    found = list(holders(tree := json.loads(data)))
    (holder, key), (other, its_key) = (
        (each, random.choice(list(each) if isinstance(each, dict) else range(len(each))))
        for each in random.choices(found, k=2)
    )
    if random.random() < 0.2:
        del holder[key]
    else:
        holder[key] = deepcopy(random.choice([other[its_key], None, -1, 1e308, 10**30, 0.5, "x", True, [], {}]))
    return json.dumps(tree).encode()


def mutated(data, size, seed):
    """Random bytes rarely leave XML or JSON whole, so mostly a value, a word or a piece is exchanged."""
    random = Random(seed)
    if ACCEPTED and random.random() < 0.5:  # the corpus soon has little but inputs that are refused at once
        data = random.choice(ACCEPTED)
    if data.startswith(b'{"') and random.random() < 0.9:
        with suppress(ValueError, IndexError):
            return mutated_json(data, random)[:size]
    found = list(random.choice([WORD, WORD, PIECE]).finditer(data))
    if not found or random.random() < 0.3:
        return atheris.Mutate(data, size)
    old, other = random.choice(found), random.choice(found)[0]
    new = random.choice([b"", other, other + old[0], random.choice(ODD), random.choice(ODD)])
    return (data[: old.start()] + new + data[old.end() :])[:size]


def attempt(target, data):
    read, samples = TARGETS[target]
    with suppress(InputError):
        read(data if isinstance(samples[0], bytes) else data.decode(errors="replace"))
        ACCEPTED.append(data)


if __name__ == "__main__":
    target = sys.argv.pop(1)
    logging.disable()
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(TARGETS[target][1]):
            Path(corpus, str(number)).write_bytes(sample if isinstance(sample, bytes) else sample.encode())
        options = ["-mutate_depth=2"]  # more changes at once would rarely get past the first check
        atheris.Setup([sys.argv[0], *options, *sys.argv[1:], corpus], partial(attempt, target), custom_mutator=mutated)
        atheris.Fuzz()
