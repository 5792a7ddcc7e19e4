"""Telling the jumps that a host should land on from the seams between its samples of a smooth input."""

from collections.abc import Sequence

from ..core.variables import Changes, Value

_RESTLESS = 8
"""Jumps that breed are no longer events once there have been this many, with no quiet step between them."""


class Seams:
    """Decides which jumps are events. All its attributes are part of a saved state.

    If a host samples a smooth input again after each early return, every such return causes one more jump a delay
    later, and so the jumps breed. A run of such jumps is therefore stepped over, as in FMI 2.
    """

    def __init__(self) -> None:
        self.has_landed = self.has_passed = False
        """Whether the last step ended on a jump, and whether it had one but was taken whole."""
        self.breeds, self.jumps = False, 0
        """Whether the host changes inputs at every step, even the extra ones, and how many jumps have come in a row."""
        self.delays: Sequence[Value] = []
        self.were_changed = self.is_drifting = False
        """The inputs that may drift, as the last step had them, and whether the host's last own step changed any."""

    @property
    def is_restless(self) -> bool:
        """Whether no jump is an event for now."""
        # A host may hold the inputs after an early return. That would break a drift of the delay time into jumps.
        return self.is_drifting or (self.breeds and self.jumps > _RESTLESS)

    def note_inputs(self, have_changed: bool, delays: Sequence[Value], changes: Sequence[Value]) -> None:
        """Call this before each step. `changes` has the `Changes` for each of the `delays`."""
        self.breeds = have_changed and (self.breeds or self.has_landed)
        kinds = {kind for old, new, kind in zip(self.delays, delays, changes) if old != new}
        self.is_drifting = Changes.Continuous in kinds or (Changes.Auto in kinds and self.were_changed)
        self.delays, self.were_changed = delays, bool(kinds) or (self.were_changed and self.has_landed)

    def is_event(self, *, is_jump: bool, is_early: bool, has_moved: bool) -> bool:
        """Count the step's jump, if it has one, and return whether that is an event.

        `has_moved` tells whether inputs have been changed outside Event Mode.
        """
        self.jumps = self.jumps + 1 if is_jump else self.jumps * self.has_landed
        has_passed, self.has_passed = self.has_passed, is_jump and not is_early
        # The host stops at the step's end anyway. An event there for each seam would keep fmusim from setting inputs.
        return is_jump and not self.is_restless and (is_early or not (has_moved or has_passed))
