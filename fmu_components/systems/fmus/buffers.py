"""An FMU's variables as attributes. They lie in the very buffers that its get and set functions use."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

from fmpy import fmi2, fmi3

from .description import Address
from .instance import WARNING, Instance

_AS_BYTES = memoryview.tobytes


class Buffer:
    """The variables of one type that are all read, or all written, by one prepared call.

    The call goes past FMPy's wrappers, which cost several times the call itself.
    """

    def __init__(self, instance: Instance, function: str, accessor: str, capacity: int) -> None:
        self.item = getattr(fmi3, f"fmi3{accessor}") if instance.is_fmi3 else getattr(fmi2, f"fmi2{accessor}")
        self.references, self.values = (ctypes.c_uint * capacity)(), (self.item * capacity)()
        self.count, self.size = ctypes.c_size_t(0), ctypes.c_size_t(0)
        self.cells: dict[int, list[Any]] = {}
        """For each value reference, the objects whose `value` are its elements."""
        arguments = (
            ctypes.byref(self.references),
            self.count,
            ctypes.byref(self.values),
            *[self.size] * instance.is_fmi3,
        )
        self.call: Callable[[], int] = partial(instance.function(function), instance.pointer, *arguments)

    def add(self, address: Address) -> list[Any]:
        """Take in a variable, or the array that it is in."""
        first, width = self.size.value, ctypes.sizeof(self.item)
        self.references[self.count.value] = address.reference
        self.count.value += 1
        self.size.value += address.size
        cells = [self.item.from_buffer(self.values, index * width) for index in range(first, self.size.value)]
        self.cells[address.reference] = list(map(Text, cells)) if self.item is ctypes.c_char_p else cells
        return self.cells[address.reference]


class Traffic:
    """All the variables that are read, or all that are written, at each step. `verb` is Get or Set.

    It has a `Buffer` for each type.
    """

    def __init__(self, instance: Instance, verb: str, capacity: int) -> None:
        self.instance, self.verb, self.capacity = instance, verb, capacity
        self.buffers: dict[str, Buffer] = {}
        self.calls: list[Callable[[], int]] = []
        self.texts: list[Text] = []
        self.views: list[memoryview] = []
        self.sent: list[Any] = []
        """The `snapshot` of the values that the FMU has, or an empty list if they have to be sent again."""

    def cell(self, address: Address, present: Callable[[], list[Any]]) -> Any:
        """The object whose `value` is a variable. A new one starts with the `present` values of its array."""
        if address.accessor not in self.buffers:
            buffer = Buffer(self.instance, self.verb + address.accessor, address.accessor, self.capacity)
            self.buffers[address.accessor] = buffer
            self.calls += (
                [buffer.call, self._keep_texts] if (self.verb, address.accessor) == ("Get", "String") else [buffer.call]
            )
        buffer = self.buffers[address.accessor]
        if address.reference not in buffer.cells:
            is_sent = self.snapshot() == self.sent
            for cell, value in zip(cells := buffer.add(address), present()):
                cell.value = value
            self.texts += cells if address.accessor == "String" else []
            used = (each for accessor, each in self.buffers.items() if accessor != "String")
            self.views = [memoryview(each.values)[: each.size.value] for each in used]
            self.sent = self.snapshot() if is_sent else []
        return buffer.cells[address.reference][address.index]

    def note(self, address: Address, value: Any) -> None:
        """Update the buffer with a value that has been set by a call of its own."""
        if address.accessor in self.buffers and (cells := self.buffers[address.accessor].cells.get(address.reference)):
            cells[address.index].value = value

    def snapshot(self) -> list[Any]:
        """A copy of all the values, to be compared with a later one."""
        return (
            [*map(_AS_BYTES, self.views), *[text.text for text in self.texts]]
            if self.texts
            else [*map(_AS_BYTES, self.views)]
        )

    def run(self) -> None:
        """Get or set all the variables."""
        for call in self.calls:
            if (status := call()) > WARNING:
                raise self.instance.failure(status)

    def _keep_texts(self) -> int:
        for text in self.texts:
            text.keep()
        return 0


class Text:
    """A String. What an FMU gives lasts only until its next call, so `keep` has to copy it."""

    def __init__(self, cell: ctypes.c_char_p) -> None:
        self.cell, self.text = cell, ""

    def keep(self) -> None:
        """Copy what the FMU has just given."""
        self.text = (self.cell.value or b"").decode(errors="replace")

    @property
    def value(self) -> str:
        return self.text

    @value.setter
    def value(self, text: str) -> None:
        self.text, self.cell.value = text, text.encode()


class Live:
    """A variable that follows the inputs at once, so that these have to reach the FMU before it is read."""

    def __init__(self, ask: Callable[[], Any]) -> None:
        self.ask = ask

    @property
    def value(self) -> Any:
        return self.ask()
