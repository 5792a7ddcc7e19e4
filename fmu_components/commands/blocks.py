"""`list`, `info`, `build` and `modelica`."""

import warnings
from argparse import Namespace
from typing import Any

from ..core.errors import InputError
from ..fmi.description import summary
from ..modelica.library import write_package
from ..packaging.documentation import as_text
from ..packaging.locate import shared_library
from ..packaging.registry import find_block, installed_blocks, make_component
from ..systems.arrival_logs import with_log_read
from ..systems.packing import build, is_system
from .assignments import as_table


def list_blocks(options: Namespace) -> None:
    """`list`: print each installed block with its summary."""
    blocks = installed_blocks()
    width = max(map(len, blocks), default=0)
    for name, block in blocks.items():
        print(f"{name:{width}}  {summary(block)}")


def show_block(options: Namespace) -> None:
    """`info`: print a block's documentation."""
    print(as_text(make_component(options.block, with_log_read(as_table("--set", options.set)))))


def build_blocks(options: Namespace) -> None:
    """`build`: build the named blocks and systems, or else all blocks, and print the FMUs' paths."""
    blocks = _chosen(options, with_systems=True)
    if options.name and len(blocks) > 1:
        raise InputError("--name is for one block. Name that block")
    values = as_table("--set", options.set)
    for block in (block for block in blocks if len(blocks) > 1 and not is_system(block)):
        make_component(block, with_log_read(values))  # a wrong value is refused before any file is written
    if not options.standalone and not shared_library():
        warnings.warn(
            "this Python has no shared library, so hosts that are not written in Python will look for another. "
            "Install libpython (Debian: libpython3-dev; conda: libpython), and build again",
            stacklevel=1,
        )
    for block in blocks:
        print(
            build(
                block,
                options.output,
                name=options.name,
                values=values,
                fmi=options.fmi,
                standalone=options.standalone,
                include=options.include,
            )
        )


def write_library(options: Namespace) -> None:
    """`modelica`: write the Modelica library, and print its path."""
    print(write_package(_chosen(options), options.output, options.name, with_log_read(as_table("--set", options.set))))


def _chosen(options: Namespace, *, with_systems: bool = False) -> list[Any]:
    named = [name if with_systems and is_system(name) else find_block(name) for name in options.blocks]
    return named or list(installed_blocks().values())
