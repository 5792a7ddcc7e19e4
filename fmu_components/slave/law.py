"""How a block behaves in continuous time, for Model Exchange."""

from typing import Any


class Law:
    """What a block's `continuous_law` returns, once the block has started. It has each output as an attribute.

    Only its kernel is saved. It has no states in FMI's sense, since OpenModelica 1.27 makes a model of such an FMU that
    it then refuses. So it integrates by itself, between the times that the solver visits.
    """

    is_sampled = False
    """Whether the parameters ask for samples after all."""
    is_punctual = False
    """Whether the kernel's `due` holds whatever the inputs do."""
    kernel: Any

    def evaluate(self, time: float, near: float) -> None:
        """Set the outputs for a time since the start. Times that are `near` it are the same instant."""
        raise NotImplementedError

    def has_odd_inputs(self) -> bool:
        """Whether `warn` would have something to say."""
        return False

    def warn(self) -> None:
        """Tell the user about the inputs as they are now set, if need be."""


def has_law(kind: type) -> bool:
    """Whether a class has a `continuous_law` that no subclass with code of its own has made untrue."""
    for base in kind.__mro__:
        if "continuous_law" in vars(base):
            return True
        if any(callable(member) or isinstance(member, property) for member in vars(base).values()):
            return False
    return False


def is_altered(kind: type) -> bool:
    """Whether it extends such a class with code of its own, and so may not just delay its input."""
    return hasattr(kind, "continuous_law") and not has_law(kind)
