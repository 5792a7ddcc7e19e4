"""FMUs of other makers, built from mocks/probe.c."""

import sys
import zipfile
from functools import cache

from fmpy.fmi2 import FMU2Slave
from fmpy.fmi3 import FMU3Slave
from support import ROOT, SCRATCH

from fmu_components.conformance.hosts import execute

OUTPUTS = {"x": 0, "calls": 2, "stop": 3, "tolerance": 4, "shortest": 5, "longest": 6, "events": 8, "y": 9}
PARAMETERS = {"quitAt": 10, "mostStep": 11, "fatalAt": 12, "alarm": 13, "tick": 14, "gain": 15}
UNITS = """<UnitDefinitions><Unit name="kg/s"><BaseUnit kg="1" s="-1"/></Unit><Unit name="ms"><BaseUnit s="1" factor="0.001"/></Unit>
<Unit name="t/h"><BaseUnit kg="1" s="-1" factor="0.2777777777777778"/></Unit><Unit name="K"><BaseUnit K="1"/></Unit>
<Unit name="degC"><BaseUnit K="1" offset="273.15"/></Unit><Unit name="sacks"/></UnitDefinitions>"""
ITEMS = {
    "A": '<Item name="low" value="1"/><Item name="high" value="2"/>',
    "B": '<Item name="high" value="5"/><Item name="off" value="6"/><Item name="low" value="7"/>',
}
ONLY_FMI3 = """<Float64 name="v" valueReference="20" causality="input" start="1"><Dimension valueReference="30"/></Float64>
<Float64 name="w" valueReference="21" causality="output"><Dimension valueReference="30"/></Float64>
<UInt64 name="lanes" valueReference="30" causality="structuralParameter" variability="fixed" start="2"/>
<UInt64 name="serial" valueReference="31" causality="input" start="0"/>
<UInt64 name="serialSeen" valueReference="32" causality="output"><Alias name="number"/></UInt64>
<Int8 name="trim" valueReference="33" causality="input" start="0"/><Int8 name="trimSeen" valueReference="34" causality="output"/>"""


@cache
def library(version):
    """The functions that the mock has no use for only fail."""
    code, path = (ROOT / "tests" / "mocks" / "probe.c").read_text(), SCRATCH / f"probe{version}.so"
    names = [name for name in dir({2: FMU2Slave, 3: FMU3Slave}[version]) if name.startswith(f"fmi{version}")]
    path.with_suffix(".c").write_text(
        code + "".join(f"int {name}() {{ return 3; }}\n" for name in names if f"{name}(" not in code)
    )
    execute(
        [
            sys.executable,
            "-m",
            "ziglang",
            "cc",
            "-shared",
            "-fPIC",
            "-w",
            f"-DFMI={version}",
            path.with_suffix(".c"),
            "-lm",
            "-o",
            path,
        ],
        SCRATCH,
    )
    return path.read_bytes()


@cache
def probe(
    version=2,
    flags='canHandleVariableCommunicationStepSize="true"',
    experiment="",
    unit="",
    items="A",
    binary=None,
    relative="false",
):
    """`unit` is that of u and y, through their declared type."""

    def real(name, reference, kind, start=""):
        typed = f'declaredType="Flow" {start}' if unit and name in ("u", "y") else start
        if version == 3:
            return f'<Float64 name="{name}" valueReference="{reference}" {kind} {typed}/>'
        return f'<ScalarVariable name="{name}" valueReference="{reference}" {kind}><Real {typed}/></ScalarVariable>'

    variables = [real(name, reference, 'causality="output"') for name, reference in OUTPUTS.items()]
    variables += [
        real(name, r, 'causality="parameter" variability="fixed"', 'start="1"' if name == "gain" else 'start="1e30"')
        for name, r in PARAMETERS.items()
    ]
    variables += [real("u", 1, 'causality="input"', 'start="0"'), real("hidden", 7, 'causality="local"')]
    variables += [
        real("twice", 16, 'causality="calculatedParameter" variability="fixed"'),
        real("gear", 17, 'causality="input" variability="discrete"', 'start="0"'),
    ]
    quantity = f'unit="{unit}" relativeQuantity="{relative}"' if unit else ""
    if version == 3:
        types, token = f'<Float64Type name="Flow" {quantity}/>', "instantiationToken"
        variables += [ONLY_FMI3, '<Float64 name="time" valueReference="99" causality="independent"/>']
    else:
        types, token = (
            f'<SimpleType name="Flow"><Real {quantity}/></SimpleType><SimpleType name="Level"><Enumeration>{ITEMS[items]}</Enumeration></SimpleType>',
            "guid",
        )
        variables += [
            f'<ScalarVariable name="{name}" valueReference="0" causality="{causality}" variability="discrete"><Enumeration declaredType="Level" {start}/></ScalarVariable>'
            for name, causality, start in (("level", "input", 'start="1"'), ("levelSeen", "output", ""))
        ]
    path = SCRATCH / f"probe-{probe.cache_info().misses}.fmu"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "modelDescription.xml",
            f'<fmiModelDescription fmiVersion="{version}.0" modelName="probe" {token}="g"><CoSimulation modelIdentifier="probe" {flags}/>'
            f"{UNITS}<TypeDefinitions>{types}</TypeDefinitions><DefaultExperiment {experiment}/>"
            f"<ModelVariables>{''.join(variables)}</ModelVariables><ModelStructure/></fmiModelDescription>",
        )
        archive.writestr(
            f"binaries/{'linux64' if version == 2 else 'x86_64-linux'}/probe.so", binary or library(version)
        )
        archive.writestr(
            "resources/own.ssv",
            '<ParameterSet><Parameters><Parameter name="gain"><Real value="7"/></Parameter></Parameters></ParameterSet>',
        )
    return path
