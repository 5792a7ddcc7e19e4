"""Linux on Arm, under QEMU; the macOS launchers, which cannot be run here; and doing without any launcher.

FMU_COMPONENTS_ARM_PYTHON names a Python for Arm that has NumPy, lxml and orjson.
"""

import hashlib
import os
import re
import shlex
import shutil
import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import fmpy
import pytest
from support import ROOT, c_host, fmu
from versions import fmu3, host_arguments

from fmu_components import InputError, build
from fmu_components.conformance.driver import unpacked
from fmu_components.conformance.hosts import HostError, execute, program, require
from fmu_components.packaging import launchers

X86, ARM = 0x01000007, 0x0100000C
"""Processors in a Mach-O header."""


def binaries(path):
    return {file.parent.name: file.read_bytes() for file in (unpacked(path).folder / "binaries").glob("*/*")}


def test_the_folders_of_each_version():
    two, three = binaries(fmu("PureDelay")), binaries(fmu3("PureDelay"))
    assert sorted(two) == ["aarch64-darwin", "aarch64-linux", "darwin64", "linux64", "win64"]
    assert sorted(three) == ["aarch64-darwin", "aarch64-linux", "x86_64-darwin", "x86_64-linux", "x86_64-windows"]
    assert (two["linux64"], two["aarch64-linux"]) == (three["x86_64-linux"], three["aarch64-linux"])
    for path in (fmu("PureDelay"), fmu3("PureDelay")):
        assert fmpy.supported_platforms(path) == ["darwin64", "linux64", "win64"] and path.stat().st_size < 1_000_000


# Linux on Arm.


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    """The emulator's command, and a script that runs the Python for Arm in it."""
    emulator = [program("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu"]
    real = require(os.environ.get("FMU_COMPONENTS_ARM_PYTHON"), "a Python for Arm")
    script = tmp_path_factory.mktemp("arm") / "python3"
    script.write_text(f'#!/bin/sh\nexec {shlex.join([*emulator, real])} "$@"\n')
    script.chmod(0o755)
    return SimpleNamespace(emulator=emulator, python=script)


@pytest.mark.xdist_group("arm")
@pytest.mark.parametrize(("built", "flags"), [(fmu, []), (fmu3, ["-DFMI3"])])
def test_a_c_host_on_arm_finds_python_for_an_fmu_from_here(arm, built, flags, tmp_path):
    host = c_host("-target", "aarch64-linux-gnu", *flags)
    run = [*arm.emulator, host, *host_arguments(built("PureDelay"), "aarch64-linux")]
    assert execute(run, tmp_path, {"PATH": str(arm.python.parent)}).split()[2:] == ["2", "2"]
    with pytest.raises(HostError, match=r"exit code 2\nhost: This FMU needs 64-bit Python"):
        execute(run, tmp_path, {"PATH": "/nowhere"})


ON_ARM = """import sys
sys.path += sys.argv[3:]
from fmu_components import build, simulate
two, three, values = *sys.argv[1:3], {"inflow": 2, "delayTime": 0.75}
print(*(simulate(target, values, stop_time=1)["load"][-1] for target in (two, three, "PureDelay")))
import fmpy
span = {"stop_time": 1, "output_interval": 1, "start_values": values}
print(fmpy.platform_tuple, *fmpy.simulate_fmu(three, use_event_mode=True, early_return_allowed=True, **span)["time"])
print(fmpy.simulate_fmu(three, fmi_type="ModelExchange", solver="Euler", **span)["load"][-1])
print(fmpy.simulate_fmu(build("PureDelay"), **span)["load"][-1])
"""


@pytest.mark.xdist_group("arm")
def test_fmpy_and_our_runner_on_arm_and_an_fmu_from_there(arm, tmp_path):
    borrowed = [ROOT, *(path for path in sys.path if "site-packages" in path)]
    output = execute([arm.python, "-I", "-c", ON_ARM, fmu("PureDelay"), fmu3("PureDelay"), *borrowed], tmp_path)
    assert output.splitlines() == ["1.5 1.5 1.5", "aarch64-linux 0.0 0.75 0.75 1.0", "1.5", "1.5"]
    host = [c_host(), *host_arguments(tmp_path / "PureDelay.fmu", "x86_64-linux")]
    assert execute(host, tmp_path, {"FMU_COMPONENTS_PYTHON": sys.executable}).split()[2:] == ["2", "2"]


# macOS. The layouts are those of Apple's loader.h, fat.h and cs_blobs.h.


def load_commands(library):
    offset = 32
    for _ in range(struct.unpack_from("<I", library, 16)[0]):
        kind, size = struct.unpack_from("<II", library, offset)
        yield kind, library[offset : offset + size]
        offset += size


def exports(trie, offset=0, prefix=b""):
    """The names in the tree in which the loader looks symbols up."""

    def number():
        nonlocal offset
        digits = re.match(rb"[\x80-\xff]*.", trie[offset:], re.DOTALL)[0]
        offset += len(digits)
        return sum((digit & 127) << 7 * place for place, digit in enumerate(digits))

    if size := number():
        yield prefix.decode()
    offset += size + 1
    for _ in range(trie[offset - 1]):
        edge = trie[offset : trie.index(0, offset)]
        offset += len(edge) + 1
        yield from exports(trie, number(), prefix + edge)


@pytest.mark.parametrize(("folder", "processor", "oldest"), [("x86_64", X86, (10, 15)), ("aarch64", ARM, (11, 0))])
def test_a_macos_launcher_exports_the_standard_and_needs_only_the_system(folder, processor, oldest):
    library = binaries(fmu3("PureDelay"))[f"{folder}-darwin"]
    magic, found, _, file_type = struct.unpack_from("<4I", library)
    assert (magic, found, file_type) == (0xFEEDFACF, processor, 6)  # a 64-bit dynamic library
    commands = dict(load_commands(library))
    system, version = struct.unpack_from("<II", commands[0x32], 8)
    assert (system, version >> 16, version >> 8 & 255) == (1, *oldest)
    assert [data[24:].rstrip(b"\0") for kind, data in load_commands(library) if kind == 0xC] == [
        b"/usr/lib/libSystem.B.dylib"
    ]
    start, size = struct.unpack_from("<II", commands[0x80000022], 40)
    headers = "".join((Path(fmpy.__file__).parent / "c-code" / f"fmi{n}Functions.h").read_text() for n in (2, 3))
    functions = {f"_{name}" for name in re.findall(r"FMI\d_Export +\w+TYPE +(\w+);", headers)}
    assert len(functions) == 44 + 75
    assert {name for name in exports(library[start : start + size]) if not name.startswith("__")} == functions


def test_the_signature_for_apple_silicon_covers_the_file():
    """It runs no code that is not signed, if only ad hoc. Intel needs no signature."""
    library = binaries(fmu3("PureDelay"))["aarch64-darwin"]
    start, size = struct.unpack_from("<II", dict(load_commands(library))[0x1D], 8)
    magic, _, _, slot, offset = struct.unpack_from(">5I", library, start)
    assert (magic, slot, start + size) == (0xFADE0CC0, 0, len(library))
    directory = library[start + offset :]
    magic, _, _, flags, hashes, _, _, count, limit, width, method, _, bits = struct.unpack_from(">9I4B", directory)
    assert (magic, flags & 2, limit, width, method) == (0xFADE0C02, 2, start, 32, 2)  # ad hoc, with SHA-256
    pages = [library[first : min(first + 2**bits, limit)] for first in range(0, limit, 2**bits)]
    assert directory[hashes : hashes + count * width] == b"".join(hashlib.sha256(page).digest() for page in pages)


def test_darwin64_serves_both_processors():
    universal, thin = binaries(fmu("PureDelay"))["darwin64"], binaries(fmu3("PureDelay"))
    assert struct.unpack_from(">II", universal) == (0xCAFEBABE, 2)
    parts = {}
    for processor, _, start, size, bits in struct.iter_unpack(">5I", universal[8:48]):
        assert start % 2**bits == 0 and bits >= 14
        parts[processor] = universal[start : start + size]
    assert parts == {X86: thin["x86_64-darwin"], ARM: thin["aarch64-darwin"]}


def test_building_on_macos(monkeypatch, tmp_path):
    """Only what this package does differently there."""
    monkeypatch.setattr(launchers, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(launchers, "platform", SimpleNamespace(machine=lambda: "arm64"))
    path = build("PureDelay", tmp_path)
    assert binaries(path) == binaries(fmu("PureDelay"))
    assert (unpacked(path).folder / "resources" / "python-aarch64-darwin.txt").exists()
    with pytest.raises(InputError, match="Linux or Windows only"):
        build("PureDelay", tmp_path, standalone=True)


# With no launcher.


def test_it_installs_and_runs_blocks_with_no_compiler(tmp_path):
    """Nor is FMPy imported, which refuses the processors that it does not know."""
    ignored = shutil.ignore_patterns("binaries", "__pycache__")
    for folder in ("fmu_components", "build_scripts"):
        shutil.copytree(ROOT / folder, tmp_path / "copy" / folder, ignore=ignored)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, tmp_path / "copy")
    project = tmp_path / "copy" / "pyproject.toml"
    project.write_text(re.sub(r',\s*"ziglang[^"]*"', "", project.read_text(), count=1))
    uv = [sys.executable, "-m", "uv", "--quiet"]
    execute([*uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", "site", "./copy"], tmp_path)
    assert not list((tmp_path / "site").rglob("binaries/*"))
    (tmp_path / "site" / "fmpy.py").write_text("raise Exception('Unsupported architecture')")
    cli, environment = [sys.executable, "-m", "fmu_components"], {"PYTHONPATH": str(tmp_path / "site")}
    output = execute([*cli, "run", "PureDelay", "--set", "inflow=2"], tmp_path, environment)
    assert output.splitlines()[-1].startswith("10.0,2.0,2.0,")
    with pytest.raises(HostError, match=r"exit code 2\n.*an FMU needs a launcher, which did not compile"):
        execute([*cli, "build", "PureDelay"], tmp_path, environment)


def test_a_missing_launcher_is_named(monkeypatch, tmp_path):
    shutil.copytree(launchers.BINARIES, tmp_path / "some", ignore=shutil.ignore_patterns("*.dll"))
    monkeypatch.setattr(launchers, "BINARIES", tmp_path / "some")
    with pytest.warns(UserWarning, match="lacks the launcher for x86_64-windows"):
        assert "linux64" in binaries(build("PureDelay", tmp_path))
