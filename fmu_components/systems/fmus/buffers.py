"""An FMU's variables as attributes. They lie in the very buffers that its get and set functions use."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any


class Buffer:
    """The variables of one type that are all read, or all written, by one prepared call.

    The call goes past FMPy's wrappers, which cost several times the call itself.
    """

    def __init__(self, function: Any, instance: int, item: Any, capacity: int, *, is_fmi3: bool) -> None:
        self.item = item
        self.references, self.values = (ctypes.c_uint * capacity)(), (item * capacity)()
        self.count = ctypes.c_size_t(0)
        self.cells: dict[int, Any] = {}
        arguments = (ctypes.byref(self.references), self.count, ctypes.byref(self.values), *[self.count] * is_fmi3)
        self.call: Callable[[], int] = partial(function, ctypes.c_void_p.from_param(instance), *arguments)

    def cell(self, reference: int) -> Any:
        """The object whose `value` is this variable."""
        if reference not in self.cells:
            index = self.count.value
            self.references[index] = reference
            self.count.value += 1
            cell = self.item.from_buffer(self.values, index * ctypes.sizeof(self.item))
            self.cells[reference] = Text(cell) if self.item is ctypes.c_char_p else cell
        return self.cells[reference]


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
