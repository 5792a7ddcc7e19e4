"""What a block's author needs: the base class and the declarations of variables."""

from ..core.errors import InputError
from ..core.stateful import Stateful
from ..core.variables import Coupling, Flow, Role
from .block import Block
from .declarations import Input, Output, Parameter, Setting, computed, for_master
from .law import Law
from .part import Part, done_by, part

__all__ = [
    "Block",
    "Coupling",
    "Flow",
    "Input",
    "InputError",
    "Law",
    "Output",
    "Parameter",
    "Part",
    "Role",
    "Setting",
    "Stateful",
    "computed",
    "done_by",
    "for_master",
    "part",
]
