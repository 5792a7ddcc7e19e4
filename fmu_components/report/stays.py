"""The stays of entities in blocks, as arrays."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.entities.watch import INSIDE, LEFT, PREEMPTED, REJECTED, REMOVED, TIMED_OUT
from .arrays import packed, pooled

FIELDS = 8
"""In a trail each stay has its block's number, and then the items of a `Record`."""

OUTCOMES = (LEFT, INSIDE, REJECTED, REMOVED, TIMED_OUT, PREEMPTED)

_NOISE = 1e-12
"""A stay that ends within this share of the time at which it is due was not blocked."""

Numbers = NDArray[np.float64]


class Stays:
    """In the order in which they ended. Times count from the start, and those that never came are infinite."""

    def __init__(
        self,
        blocks: list[str],
        trail: list[Any],
        timings: Sequence[list[float]],
        columns: list[str],
        members: int | None,
        until: float,
        *,
        is_cut: bool,
    ) -> None:
        """`columns` name the items of an entity, and `members` is the one in which a batch has its members."""
        self.blocks, self.until, self.is_cut = blocks, until, is_cut
        self.block, self.id = (np.array(trail[field::FIELDS], np.int64) for field in (0, 1))
        self.outcome = np.fromiter(map({how: n for n, how in enumerate(OUTCOMES)}.get, trail[2::FIELDS]), np.int64)
        self.created, self.arrived, self.started, self.left = (
            np.nan_to_num(np.array(trail[field::FIELDS], float), nan=np.inf) for field in range(3, 7)
        )
        self.done = np.full(len(self.id), np.inf)
        """When its delay was over. From then on it was blocked."""
        self.changes: Numbers = np.empty((0, 4))
        """For each delay that was stopped or changed, all its timings: the stay, time, progress and remaining time."""
        for number, listed in enumerate(timings):
            if listed:
                self._time(np.flatnonzero((self.block == number) & (self.started < np.inf)), np.array(listed, float))
        blank = (None,) * len(columns)
        entities = [entity or blank for entity in trail[7::FIELDS]]
        self.attributes = {
            name: np.array(list(map(itemgetter(index), entities)), float)
            for index, name in enumerate(columns)
            if index != members
        }
        batches = {} if members is None else dict(zip(trail[1::FIELDS], map(itemgetter(members), entities)))
        pairs = [(batch, member[0]) for batch, inside in batches.items() for member in inside or ()]
        self.members = np.array(pairs, np.int64).reshape(-1, 2)
        """Each batch's id with that of a member."""

    def _time(self, stays: NDArray[np.intp], listed: Numbers) -> None:
        """Match a block's timings with its stays: each belongs to the last that its entity started by then."""
        timings = listed.reshape(-1, 4)
        ids, times = (
            np.concatenate([self.id[stays], timings[:, 0]]),
            np.concatenate([self.started[stays], timings[:, 1]]),
        )
        order = np.lexsort((times, ids))  # stable, so a stay comes before its first timing
        is_stay = order < len(stays)
        latest = np.maximum.accumulate(np.where(is_stay, np.arange(len(order)), 0))
        is_matched = ~is_stay & is_stay[latest] & (ids[order] == ids[order[latest]])
        timings, owners = timings[order[is_matched] - len(stays)], stays[order[latest[is_matched]]]
        self.done[owners] = timings[:, 1] + timings[:, 3]  # the last one wins
        done, left = self.done[stays], self.left[stays]
        has_finished = self.outcome[stays] == OUTCOMES.index(LEFT)
        self.done[stays] = np.where(has_finished & (done >= left * (1 - _NOISE)), left, done)
        is_changed = np.bincount(owners, minlength=len(self.id))[owners] > 1
        self.changes = np.vstack([self.changes, np.column_stack([owners, timings[:, 1:]])[is_changed]])

    def within(self, begins: Numbers, ends: Numbers, since: float) -> Numbers:
        """The part of each period that lies between `since` and the journal's end."""
        return np.maximum(0.0, np.clip(ends, since, self.until) - np.clip(begins, since, self.until))

    def stopped(self, since: float) -> Numbers:
        """For each stay, how long its delay stood still."""
        owners, times, _, remaining = self.changes.T
        stays = owners.astype(np.intp)
        ends = np.where(np.diff(owners, append=-1) == 0, np.roll(times, -1), self.left[stays])
        is_change = np.diff(owners, prepend=-1) == 0  # one that is held until released has no end from the start
        spans = self.within(times, ends, since) * (is_change & (remaining == np.inf))
        return np.asarray(np.bincount(stays, spans, len(self.id)), float)

    def data(self) -> dict[str, Any]:
        """For the page."""
        times = {name: getattr(self, name) for name in ("created", "arrived", "started", "done", "left")}
        return {
            "until": self.until,
            "outcomes": OUTCOMES,
            "numbers": {name: packed(getattr(self, name)) for name in ("block", "id", "outcome")},
            "times": pooled(times),
            "attributes": {name: pooled({"values": values}) for name, values in self.attributes.items()},
            "changes": packed(self.changes.ravel()),
            "members": packed(self.members.ravel()),
        }
