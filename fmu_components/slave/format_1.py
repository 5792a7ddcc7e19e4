"""The migration of saved states from format 1, which named classes by their modules and kept all attributes flat."""

from collections import deque
from math import inf
from typing import Any

from ..core.clock import NEVER, Clock
from ..core.errors import InputError
from ..core.freezing import Freezer, Thawer, with_classes
from ..core.stateful import CLASSES, class_path
from ..core.variables import Changes
from ..kernels import entities
from ..kernels.material.belt import Belt
from ..kernels.material.initial_load import InitialLoad
from ..kernels.material.shipments import Shipments
from ..kernels.material.stages import Stages
from ..kernels.signals.pipe import Pipe
from ..kernels.signals.recording import Recording
from ..kernels.total import Total
from .format_1_entities import entity_part
from .life_cycle import INITIALIZING, INSTANTIATED
from .state import CLOCK, OWN_CLOCK, SLAVE, State, StateKeeper
from .state_bytes import attributes_in_code

Attributes = dict[str, Any]

_TAGS = {
    "profile.Profile": "profile",
    "initial_load.InitialLoad": InitialLoad.saved_as,
    "pipelines.Shipments": Shipments.saved_as,
    "pipelines.Belt": Belt.saved_as,
    "stages.StagedStock": Stages.saved_as,
    "signals.Recording": Recording.saved_as,
    "pipe.Pipe": Pipe.saved_as,
    "delay.Delay": entities.Delay.saved_as,
    "delay.Service": entities.Service.saved_as,
    "queue.Queue": entities.Queue.saved_as,
    "queue.Source": entities.Source.saved_as,
    "line.Line": "line",
    "line.PriorityLine": "priority line",
    "scene.Scene": "scene",
    "statistics.Moments": "moments",
}


class _Thawer(Thawer):
    """Gives objects the attributes that they had, whatever their classes declare now."""

    def attributes(self, kind: type, fields: Attributes) -> Attributes:
        renamed = getattr(kind, "saved_fields", None) or {}
        return {renamed.get(name.lstrip("_"), name): self.thaw(value) for name, value in fields.items()}


def migrated(state: State, keeper: StateKeeper) -> State:
    """A state of format 1, as read from its text, in format 2."""
    keeper.check_origin({**state, "values": {}})
    frozen = {name: with_classes(value, _class_for) for name, value in state["attributes"].items()}
    old = _Thawer({}).attributes(object, frozen)
    mode, is_started = old.pop("fmi_mode"), old.pop("_is_started")
    clock = Clock(old.pop("start_time"))
    clock.time, clock.elapsed, clock.tolerance = old.pop("time"), old.pop("elapsed"), old.pop("tolerance")
    clock._error, clock.dt = old.pop("_elapsed_error"), old.pop("_dt")
    clock.size = old.pop("_asked_step")
    clock._base = clock.elapsed
    clock.began = clock.time - clock.size
    values = _take_values(old, state["variables"], keeper)
    if "delayTimeChanges" in keeper.values:
        values["delayTimeChanges"] = Changes.Held  # the only way that there was
    held = {tag: _part(tag, old, values, clock) if is_started else {} for tag in keeper.owners if tag != SLAVE}
    if isinstance(pipe := old.get("pipe"), Pipe):
        pipe.steady_since, pipe.ambient, pipe.cooling_time = clock.elapsed, 0.0, 0.0
        old["last_entering"] = pipe.plugs[-1 if pipe.forward else 0][2]
    held[SLAVE] = {(keeper.kind.saved_fields or {}).get(name, name): value for name, value in old.items()}

    freezer = Freezer({}, keeper.is_own)
    kept = freezer.fields(object, {name: value for name, value in values.items() if name in keeper.values})
    anchors = {
        name: ("object", Clock, freezer.fields(Clock, vars(clock)))
        for name in keeper.anchors()
        if name in (CLOCK, OWN_CLOCK)
    }
    for name, attributes in held.items():
        anchors[name] = ("object", type(keeper.owners[name]), freezer.fields(type(keeper.owners[name]), attributes))
    progress = (is_started, mode not in (INSTANTIATED, INITIALIZING))
    others = {key: state[key] for key in ("block", "settings")}
    if "exchange" in state:
        others.update(_exchange(state["exchange"], state["variables"], values, keeper))
    return {**others, "mode": mode, "progress": progress, "values": kept, "anchors": anchors}


def _exchange(old: Attributes, names: list[str], values: Attributes, keeper: StateKeeper) -> Attributes:
    """Model Exchange was always sampled. A state from a run goes on so, with the period that it had."""
    own = {"time": old["time"], "has_left_initialization": old["has_left_initialization"]}
    if not old["period"]:
        return {"exchange": own}
    held = {name: values.get(name, v.start) for name, (v, _) in keeper.values.items() if v.causality == "input"}
    now, inputs = old["sample"] * old["period"], dict.fromkeys(("held", "seen", "latest"), held)
    times = {"now": now, "seen_at": now, "due": (old["sample"] + 1) * old["period"]}
    offered = {**held, **{names[reference]: value for reference, value in old["offered"]}}
    stepped = {"period": old["period"], "sample": old["sample"], "offered": offered, **times, **inputs}
    return {"exchange": own, "stepped": stepped}


def _class_for(tag: str, fields: Attributes | None) -> type:
    """Format 1 gave only the last part of a module's name, so the fields have to tell namesakes apart."""
    plugins = [kind for kind in CLASSES.values() if not class_path(kind).startswith("fmu_components.")]
    found = [
        kind
        for kind in plugins
        if class_path(kind).partition(":")[0].rpartition(".")[2] + "." + kind.__qualname__ == tag
    ]
    found += [kind for kind in plugins if kind.saved_as == tag and kind not in found]
    if not found and tag in _TAGS:
        return CLASSES[_TAGS[tag]]
    if len(found) > 1:
        found = [kind for kind in found if (fields or {}).keys() <= attributes_in_code(kind)[0]] or found
    if len(found) != 1:
        fault = f"could be any of {', '.join(map(class_path, found))}" if found else "this FMU lacks"
        raise InputError(f"the state holds a {tag}, which {fault}. Give the right class that as its tag")
    return found[0]


def _take_values(old: Attributes, names: list[str], keeper: StateKeeper) -> Attributes:
    """Take the variables out of the attributes."""
    values = {}
    for name in names:
        if name != "modelicaChoices" and name not in keeper.names:
            raise InputError(f"the state is from an FMU that was built with another {name}")
        attributes = [f"parameter {name}", name.replace("entity.", "entity_"), name]
        if name == ("u_delayTime" if "u_delayTime" in names else "u"):
            attributes.insert(0, "requested_delay")
        if name in keeper.values and keeper.values[name].holder is keeper.slave:
            attributes.insert(0, keeper.values[name].variable.attribute)
        if attribute := next((attribute for attribute in attributes if attribute in old), None):
            values[name] = old.pop(attribute)
    return values


def _part(tag: str, old: Attributes, values: Attributes, clock: Clock) -> Attributes:
    """The attributes of a built-in part, which it takes out of the block's."""
    delay = _delay(values)
    shares = _shares(values)
    if tag in ("delay time", "followed delay time"):
        return {
            "active_limit": old.pop("active_limit"),
            "last": delay,
            "span": clock.dt or inf,
            "expected": inf,
            "is_drifting": False,
        }
    if tag == "outflow split":
        errors = enumerate(old.pop("split_errors"), 1)
        return {
            "shares": shares,
            "totals": [Total(values[f"cumulativeSplitOutflow[{i}]"], error) for i, error in errors],
        }
    if tag == "sampling":
        rates = [share * values["outflow"] for share in (1.0, *(old["held"][2] if old["held"] else shares))]
        books = {"rates": rates, "means": rates, "owed": [0.0] * len(rates), "mean_booked": values["meanOutflow"]}
        return {"samples": old.pop("samples"), "now": clock.elapsed, "held": old.pop("held"), "surplus": 0.0, **books}
    if tag == "material flow":
        store = _store(
            old.pop("stock"),
            values["y_stockInfo.infoInflow" if "y_stockInfo.infoInflow" in values else "inflow"],
            delay,
            values["meanOutflow"],
            clock,
        )
        store.shown, delay = store.outflow, values.get("y_stockInfo.infoMeanResidenceTime", delay)
        return {"store": store, "is_plain": old.pop("is_plain"), "last_delay": delay}
    if tag == "recorded signal":
        last = {"last_input": values["u"], "last_delay": delay}
        return {"recording": old.pop("recording"), "earliest": old.pop("newest", -inf), **last}
    if (attributes := entity_part(tag, old, values)) is not None:
        return attributes
    return {attribute: old.pop(attribute) for attribute in (CLASSES[tag].saved_fields or {}).values()}


def _delay(values: Attributes) -> float:
    if values.get("hasConstantDelayTime", True):
        return values.get("delayTime", 0.0)  # type: ignore[no-any-return]
    return float(
        min(
            max(values["u_delayTime" if "u_delayTime" in values else "u"], values["minDelayTime"]),
            values["maxDelayTime"],
        )
    )


def _shares(values: Attributes) -> list[float]:
    """Those of the last step, which the outputs tell unless nothing flows."""
    prefix = "splitOutflow[" if values.get("outflow") else "weights["
    parts = [value for name, value in values.items() if name.startswith(prefix)]
    return [part / (sum(parts) or 1.0) for part in parts]


def _store(old: Any, rate: float, delay: float, mean: float, clock: Clock) -> Any:
    kept = vars(old)
    if isinstance(old, Stages):
        stages = Stages(kept["initial_load"], len(kept["levels"]), rate, delay)
        stages.levels, stages.load, stages.total = (
            kept["levels"],
            kept["load"],
            Total(kept["entered"], kept["entered_error"]),
        )
        stages.now, stages.outflow, stages.has_negative = clock.elapsed, kept["outflow"], kept["has_negative"]
        stages.last_mean = mean
        return stages
    now = kept["now"]
    store = type(old)(0.0, [], 0.0, kept.get("delay", delay))
    store.bypass.initial, store.now, store.since, store.end = kept["initial"], now, now, now
    store.bypass.initial.handed_on = 0.0
    # All that has left counts as having gone by the track, and each parcel's rest is sent anew.
    store.sent = kept["finished"] + kept["partly_left"]
    store.mark = (now, 0.0, store.sent, 0.0)
    parcels = list(kept["leaving"])
    if isinstance(store, Belt):
        store.first_delay, store.waiting = kept["first_delay"], deque(kept["waiting"])
        store.bypass.head_start = store.first_delay - store.delay
        store.total = Total(kept["entered"], kept["entered_error"])
        store.dispatched = Total(kept["entered"], kept["entered_error"])
        store.unsent = sum(parcel[3] for parcel in store.waiting)
        store.dispatched.add(-store.unsent)
        store.changes = deque(sorted({time for parcel in store.waiting for time in parcel[:2]}))
        store.gate, store.busy_until = now - store.delay, max((parcel[1] for parcel in parcels), default=now)
    else:
        store.can_drift = True
        parcels += [*kept["waiting"], *kept["overtaking"], *(p for group in kept["bins"].values() for p in group)]
    for start, end, parcel_rate, amount in sorted(parcels):
        if now - start > clock.tolerance:
            start, amount = now, amount - parcel_rate * (now - start)
        store._send(max(start, now), end, parcel_rate, amount)
    store.jumps = [*sorted({time for parcel in parcels for time in parcel[:2]}), NEVER]
    store.dt = clock.dt or 1.0
    store._discharge(now, clock.tolerance)
    store.rate, store.load, store.outflow, store.is_busy = rate, kept["load"], kept["outflow"], True
    store.turn = (store.mark, now, now, mean, clock.tolerance)
    store.bypass.left = (mean - store.mark[1]) * store.dt
    store.has_negative = kept["has_negative"]
    return store
