"""Reading SSP files, rule by rule."""

import zipfile

import pytest
from lxml import etree
from probes import probe
from pytest import approx
from support import block, network, table
from test_ssp import SCHEMAS

from fmu_components import InputError, export, simulate
from fmu_components.cli import main

UNITS = '<Units><Unit name="g/s"><BaseUnit kg="1" s="-1" factor="0.001"/></Unit><Unit name="m"><BaseUnit m="1"/></Unit></Units>'


def parameters(**values):
    typed = {name: value if isinstance(value, str) else f'<Real value="{value}"/>' for name, value in values.items()}
    listed = "".join(
        f'<Parameter name="{name.replace("__", ".")}">{value}</Parameter>' for name, value in typed.items()
    )
    return f"<ParameterSet><Parameters>{listed}</Parameters>{UNITS}</ParameterSet>"


def binding(more="", mapping=None, **values):
    inline = f"<ParameterValues>{parameters(**values)}</ParameterValues>" if values else ""
    mapped = (
        ""
        if mapping is None
        else f"<ParameterMapping><ParameterMapping>{mapping}</ParameterMapping></ParameterMapping>"
    )
    return f"<ParameterBinding {more}>{inline}{mapped}</ParameterBinding>"


def component(name, *bindings, source="resources/a.fmu"):
    return f'<Component name="{name}" source="{source}"><ParameterBindings>{"".join(bindings)}</ParameterBindings></Component>'


def connection(start, end, inside="", more=""):
    ends = [(side, *text.rpartition(".")[::2]) for side, text in (("start", start), ("end", end))]
    attributes = " ".join(
        f'{side}Element="{owner}" ' * bool(owner) + f'{side}Connector="{name}"' for side, owner, name in ends
    )
    return f"<Connection {attributes} {more}>{inside}</Connection>"


def system(name, elements, connections=(), bindings=(), more="", **connectors):
    own = "".join(
        f'<Connector name="{key}" kind="{kind}">{typed}</Connector>'
        for key, text in connectors.items()
        for kind, _, typed in [text.partition(" ")]
    )
    return (
        f'<System name="{name}"><Connectors>{own}</Connectors><ParameterBindings>{"".join(bindings)}</ParameterBindings>'
        f"<Elements>{''.join(elements)}</Elements><Connections>{''.join(connections)}</Connections>{more}</System>"
    )


def description(top, experiment=""):
    return f'<SystemStructureDescription>{top}{UNITS}<DefaultExperiment stopTime="1">{experiment}</DefaultExperiment></SystemStructureDescription>'


@pytest.fixture
def ssp(tmp_path):
    def write(*arguments, files=None, experiment="", **connectors):
        with zipfile.ZipFile(path := tmp_path / "system.ssp", "w") as archive:
            archive.writestr("SystemStructure.ssd", description(system("top", *arguments, **connectors), experiment))
            for name, fmu in {"a": probe(unit="kg/s"), "b": probe(unit="t/h", items="B"), "c": probe(3)}.items():
                archive.write(fmu, f"resources/{name}.fmu")
            for name, text in (files or {}).items():
                archive.writestr(name, text)
        return path

    return write


def last(path, *names, values=None, **settings):
    return simulate(path, values, record=names, **settings)[-1].tolist()[1:]


def test_a_name_that_matches_nothing_is_ignored(ssp, caplog):
    assert last(ssp([component("a", binding(u=2, x=9, colour=1))], [], [binding(oven__power=3)]), "a.x") == approx([2])
    assert "ignored: a.x, a.colour, oven.power" in caplog.text


def test_a_misspelt_connector_and_a_name_given_twice_are_refused(ssp):
    inner = system("inner", [component("b")], [connection("feed", "b.u")], feed="input")
    with pytest.raises(InputError, match=r"a\.y: unknown connector 'inner\.fed'\. Did you mean 'inner\.feed'"):
        simulate(ssp([component("a"), inner], [connection("a.y", "inner.fed")]))
    with pytest.raises(InputError, match="two components are named a"):
        simulate(ssp([component("a"), component("a")]))


def test_no_output_replaces_a_file_that_a_lone_ssd_names(tmp_path):
    (tmp_path / "a.fmu").write_bytes(probe().read_bytes())
    (values := tmp_path / "values.ssv").write_text(parameters(u=2))
    top = system("top", [component("a", binding('source="values.ssv"'), source="a.fmu")])
    (tmp_path / "top.ssd").write_text(description(top))
    assert main(["run", str(tmp_path / "top.ssd"), "-o", str(values)]) == 2
    assert values.read_text() == parameters(u=2)


def test_a_source_that_is_too_long_for_a_file_name(ssp):
    with pytest.raises(InputError, match="the archive has no file"):
        simulate(ssp([component("a", source="a" * 300 + ".fmu")]))


def test_with_a_mapping_only_what_it_maps_is_applied(ssp):
    doubled = '<MappingEntry source="feed" target="u"><LinearTransformation factor="2" offset="1"/></MappingEntry>'
    parts = [
        component("a", binding(mapping=doubled, feed='<Real value="3000" unit="g/s"/>', gain=5)),
        component("b", binding(mapping="", u=4)),
    ]
    assert last(ssp(parts), "a.y", "b.y") == approx([7, 0])


def test_outer_and_later_bindings_win_and_the_user_last(ssp):
    inner = system(
        "in",
        [component("a", binding(u=1, gain=1), binding(u=2)), component("b", binding(u=1))],
        [],
        [binding(b__u=3, a__gain=4)],
    )
    path = ssp([inner, component("in.b2")], [], [binding('prefix="in."', a__gain=5, b2__u=6)])
    assert last(path, "in.a.y", "in.b.y", "in.b2.y") == approx([10, 3, 6])
    assert last(path, "in.a.y", values={"in.a.gain": 8}) == approx([16])


def test_sources_and_their_bases(ssp):
    files = {
        "resources/sub/inner.ssd": description(
            system("x", [component("a", binding('source="near.ssv"'), source="../a.fmu")])
        ),
        "resources/sub/near.ssv": parameters(u=2, gain=2),
        "resources/sub/more.ssv": parameters(a__gain=3),
    }
    own = component("a", binding('source="resources/own.ssv" sourceBase="component"'), binding(u=1))
    nested = component("n", binding('source="more.ssv" sourceBase="component"'), source="resources/sub/inner.ssd")
    assert last(ssp([own, nested], files=files), "a.y", "n.a.y") == approx([7, 6])


def test_an_unpacked_description_runs_too(ssp, tmp_path):
    zipfile.ZipFile(ssp([component("a", binding(u=2, gain=3))])).extractall(tmp_path / "unpacked")
    assert last(tmp_path / "unpacked" / "SystemStructure.ssd", "a.y") == approx([6])


def test_units_of_values(ssp):
    assert last(
        ssp([component("b", binding(u='<Float64 value="10000" unit="g/s"/>'), source="resources/b.fmu")]), "b.y"
    ) == approx([36])
    with pytest.raises(InputError, match=r"the value for a\.u: m cannot be converted to kg/s"):
        simulate(ssp([component("a", binding(u='<Real value="1" unit="m"/>'))]))


def test_enumerations_and_arrays(ssp):
    parts = [
        component("a", binding(level='<Enumeration value="high"/>')),
        component("b", binding(level='<Enumeration><Value value="high"/></Enumeration>'), source="resources/b.fmu"),
        component(
            "c",
            binding(lanes='<UInt64 value="3"/>', v='<Float64 value="1 2 3"/><Dimension size="3"/>'),
            source="resources/c.fmu",
        ),
    ]
    assert last(ssp(parts), "a.levelSeen", "b.levelSeen", "c.w[3]") == (2, 5, 6)


@pytest.mark.parametrize(
    ("inside", "more", "value"),
    [
        ("", "", 36),
        ('<LinearTransformation factor="2" offset="1"/>', "", 73),
        ('<LinearTransformation factor="2"/>', 'suppressUnitConversion="true"', 20),
    ],
)
@pytest.mark.parametrize("ends", [("a.y", "b.u"), ("b.u", "a.y")])
def test_a_connection_goes_either_way_and_is_transformed(ssp, ends, inside, more, value, tmp_path):
    path = ssp(
        [component("a", binding(u=10)), component("b", source="resources/b.fmu")], [connection(*ends, inside, more)]
    )
    assert last(path, "b.x") == last(export(path, tmp_path / "again.ssp"), "b.x") == approx([value])


@pytest.mark.parametrize(
    ("kind", "entry", "seen"),
    [("Integer", ("2", "6"), 6), ("Enumeration", ("high", "off"), 6), ("Enumeration", ("low", "off"), 5)],
)
def test_mappings(ssp, kind, entry, seen):
    mapping = f'<{kind}MappingTransformation><MapEntry source="{entry[0]}" target="{entry[1]}"/></{kind}MappingTransformation>'
    parts = [component("a", binding(level='<Integer value="2"/>')), component("b", source="resources/b.fmu")]
    assert last(ssp(parts, [connection("a.levelSeen", "b.level", mapping)]), "b.levelSeen") == (seen,)


def test_transformations_add_up_through_systems_and_dictionaries(ssp):
    inner = system(
        "in", [component("a")], [connection("a.u", "feed", '<LinearTransformation factor="3"/>')], feed="input"
    )
    bus = '<SignalDictionaryReference name="{}" dictionary="bus"/>'
    wires = [connection("a.y", "one.flow", '<LinearTransformation offset="1"/>'), connection("two.flow", "in.feed")]
    dictionaries = '<SignalDictionaries><SignalDictionary name="bus"/></SignalDictionaries>'
    assert last(
        ssp([component("a", binding(u=1)), inner, bus.format("one"), bus.format("two")], wires, more=dictionaries),
        "in.a.x",
    ) == approx([6])


def test_a_calculated_parameter_gives_another_its_value(ssp):
    parts = [component("b", binding(u=1)), component("a", binding(gain=4))]
    assert last(ssp(parts, [connection("b.gain", "a.twice")]), "b.y") == (8,)


@pytest.mark.parametrize(("typed", "scale"), [("", 1), ('<Real unit="g/s"/>', 1000)])
def test_a_systems_own_connectors_are_names(ssp, typed, scale):
    wires = [
        connection("feed", "a.u"),
        connection("b.u", "feed"),
        connection("a.y", "out"),
        connection("k", "a.gain", '<LinearTransformation factor="10"/>'),
    ]
    path = ssp(
        [component("a"), component("b")],
        wires,
        [binding(k=2, feed=5 * scale)],
        feed=f"input {typed}",
        out=f"output {typed}",
        k="parameter",
    )
    assert last(path, "out", "b.x") == approx([100 * scale, 5])
    assert last(path, "out", "b.x", values={"k": 3}, input=table(time=[0], feed=[4 * scale])) == approx(
        [120 * scale, 4]
    )


def test_two_outputs_on_one_connection_are_refused(ssp):
    with pytest.raises(InputError, match=r"a\.y and b\.y are connected, and both give a value"):
        simulate(ssp([component("a"), component("b")], [connection("a.y", "b.y")]))


def test_libcosims_step(ssp):
    step = '<Annotations><Annotation><Algorithm><FixedStepAlgorithm baseStepSize="0.25"/></Algorithm></Annotation></Annotations>'
    assert simulate(ssp([component("a")], experiment=step))["a.calls"].tolist() == [0, 1, 2, 3, 4]


def test_an_export_has_enumerations_and_its_table(tmp_path):
    parts = {
        "a": {"fmu": probe(), "parameters": {"level": "high"}},
        "b": {"fmu": probe(items="B")},
        "d": block("DelayN"),
    }
    original = network(**parts)
    original.input, original.interpolate = (
        table(time=[0, 1.37, 1.37, 4], b__level=[5, 6, 7, 7], d__inflow=[0, 2, 5, 1]),
        True,
    )
    with zipfile.ZipFile(export(original, tmp_path / "system.ssp")) as archive:
        structure = etree.fromstring(archive.read("SystemStructure.ssd"))
    etree.XMLSchema(file=SCHEMAS / "SystemStructureDescription.xsd").assertValid(structure)
    assert structure.find(".//{*}Parameter/{*}Enumeration").get("value") == "high"
    assert [len(each) for each in structure.iterfind("{*}Enumerations/*")] == [2, 3]
    names = ("a.levelSeen", "b.levelSeen", "d.cumulativeInflow", "d.load")
    assert last(tmp_path / "system.ssp", *names) == approx(last(original, *names)) and last(original, *names)[
        2
    ] == approx(1.37 + 3 * 2.63)
