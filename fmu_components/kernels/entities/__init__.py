"""Individual entities that are delayed, queued, served and routed. An entity is any object."""

from .batch import Batch, Unbatch
from .delay import Delay
from .line import Discipline
from .pool import Pool
from .queue import Queue
from .routing import Assign, Select
from .service import Service
from .sink import Sink
from .source import Source
from .station import Station, Visit

__all__ = [
    "Assign",
    "Batch",
    "Delay",
    "Discipline",
    "Pool",
    "Queue",
    "Select",
    "Service",
    "Sink",
    "Source",
    "Station",
    "Unbatch",
    "Visit",
]
