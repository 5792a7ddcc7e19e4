"""A plugin with much in its state. The saved states of earlier releases depend on this file as it is."""

from collections import deque
from random import Random

from fmu_components.slave import Block, Input, Output, Parameter, Stateful, computed


class Shelf(Stateful):
    def __init__(self, log):
        self.items, self.log = deque(), log


class Depot(Block):
    """Shelves what comes, and lets a random share of the oldest go."""

    supply = Input(0.0, "The rate coming.", name="dock.supply")
    shipped = Output(0.0, "The amount gone.")
    shelf_life = Parameter(3, "How many steps an item stays.")

    @computed("The shelved amounts.")
    def contents(self) -> str:
        return str([*self.shelf.items, len(self.entries)])

    def start(self):
        self.entries = []
        self.shelf, self.stream = Shelf(self.entries), Random(5)

    def step(self, dt):
        self.shelf.items.append(self.supply * dt)
        self.shelf.log.append(self.elapsed)
        if len(self.shelf.items) > self.shelf_life:
            self.shipped += self.shelf.items.popleft() * self.stream.random()
