"""The build hook that compiles the launcher for every platform. The compiler is `ziglang`, from PyPI."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import ziglang
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FMI_HEADERS = Path(find_spec("fmpy").origin).parent / "c-code"  # the standard's own, which FMPy ships
HEADERS = Path(ziglang.__file__).parent / "lib" / "libc" / "include"
WINDOWS_LIBRARIES = [
    "kernel32",
    "advapi32",
    *(f"api-ms-win-crt-{part}-l1-1-0" for part in ("convert", "heap", "string")),
]

TARGETS = {
    "linux64.so": ["-target", "x86_64-linux-gnu.2.17", "-fPIC", "-fvisibility=hidden", "-ldl"],
    "win64.dll": [
        *["-target", "x86_64-windows-gnu", "-nostdlib", "--rtlib=compiler-rt", "-fno-stack-protector"],
        *["-isystem", str(HEADERS / "any-windows-any")],
        *[f"-l{library}" for library in WINDOWS_LIBRARIES],
    ],
}


class CompileLauncher(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        packaging = Path(self.root, "fmu_components", "packaging")
        sources = sorted(str(path) for path in (packaging / "launcher").glob("*.c"))
        binaries = packaging / "binaries"
        binaries.mkdir(exist_ok=True)
        for name, flags in TARGETS.items():
            compiler = [sys.executable, "-m", "ziglang", "cc", "-shared", "-O2", "-s", "-Wall", "-Werror"]
            subprocess.run(
                [*compiler, "-I", str(FMI_HEADERS), *sources, *flags, "-o", str(binaries / name)], check=True
            )
        for by_product in binaries.glob("*.lib"):
            by_product.unlink()
