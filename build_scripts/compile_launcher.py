"""The build hook that compiles the launcher for every platform. The compiler is `ziglang`, from PyPI.

Only FMUs need a launcher. So one that does not compile is left out with a warning, and the package is still installed.
"""

import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def folder_of(package: str) -> Path:
    """Where a package is installed. If it is missing, the compiler fails later and names this path."""
    spec = find_spec(package)
    return Path(spec.origin).parent if spec else Path(package)


FMI_HEADERS = folder_of("fmpy") / "c-code"  # the standard's own, which FMPy ships
WINDOWS_HEADERS = folder_of("ziglang") / "lib" / "libc" / "include" / "any-windows-any"
WINDOWS_LIBRARIES = [
    "kernel32",
    "advapi32",
    *(f"api-ms-win-crt-{part}-l1-1-0" for part in ("convert", "heap", "string")),
]
POSIX = ["-fPIC", "-fvisibility=hidden"]
MACOS = [*POSIX, "-Wl,-install_name,@rpath/launcher.dylib", "-Wl,-dead_strip"]

TARGETS = {
    "x86_64-linux.so": ["-target", "x86_64-linux-gnu.2.17", *POSIX, "-ldl"],
    "aarch64-linux.so": ["-target", "aarch64-linux-gnu.2.17", *POSIX, "-ldl"],
    "x86_64-darwin.dylib": ["-target", "x86_64-macos.10.15", *MACOS],
    "aarch64-darwin.dylib": ["-target", "aarch64-macos.11.0", *MACOS],
    "x86_64-windows.dll": [
        *["-target", "x86_64-windows-gnu", "-nostdlib", "--rtlib=compiler-rt", "-fno-stack-protector"],
        *["-isystem", str(WINDOWS_HEADERS), "-Wl,--gc-sections"],
        *[f"-l{library}" for library in WINDOWS_LIBRARIES],
    ],
}
PAGE_BITS = 14
"""The parts of a universal library start on pages, which on Apple silicon have 16 KB."""


def universal(libraries: list[bytes]) -> bytes:
    """One macOS library for the processors of all these. Each keeps its own signature."""
    page = 1 << PAGE_BITS
    header, body = struct.pack(">II", 0xCAFEBABE, len(libraries)), b""
    for library in libraries:
        body += bytes(-len(body) % page)
        processor = struct.unpack_from("<II", library, 4)
        header += struct.pack(">IIIII", *processor, page + len(body), len(library), PAGE_BITS)
        body += library
    return header.ljust(page, b"\0") + body


class CompileLauncher(BuildHookInterface):
    """Hatch runs this before it builds the package."""

    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        """Replace all the launchers in packaging/binaries."""
        self.binaries = binaries = Path(self.root, "fmu_components", "packaging", "binaries")
        binaries.mkdir(exist_ok=True)
        for old in binaries.iterdir():
            old.unlink()
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.compile, TARGETS))
        for by_product in binaries.glob("*.lib"):
            by_product.unlink()
        if parts := [path.read_bytes() for path in sorted(binaries.glob("*.dylib"), reverse=True)]:
            (binaries / "universal-darwin.dylib").write_bytes(universal(parts))

    def compile(self, name: str) -> None:
        """Compile the launcher for one of the `TARGETS`."""
        sources = sorted(str(path) for path in self.binaries.with_name("launcher").glob("*.c"))
        compiler = [sys.executable, "-m", "ziglang", "cc", "-shared", "-O2", "-s", "-Wall", "-Werror"]
        command = [*compiler, "-I", str(FMI_HEADERS), *sources, *TARGETS[name], "-o", str(self.binaries / name)]
        if subprocess.run(command).returncode:
            (self.binaries / name).unlink(missing_ok=True)
            self.app.display_warning(f"the launcher {name} did not compile, so FMUs will lack that platform")
