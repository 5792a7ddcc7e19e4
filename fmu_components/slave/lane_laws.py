"""The laws of a block's lanes, as one."""

from typing import Any

from ..core.arrays import in_lane
from ..core.clock import NEVER
from ..core.errors import InputError
from ..kernels.continuous.kernel import Kernel
from .lanes import WideAssembly
from .law import Law


class _Kernels(Kernel, tag="lane kernels", fields="kernels"):
    """An event of any lane is one for all. That does the others no harm, as a solver's own events do none."""

    def __init__(self, kernels: list[Kernel]) -> None:
        super().__init__()
        self.kernels = kernels

    def confirm(self) -> None:
        for kernel in self.kernels:
            kernel.confirm()

    def settle(self, time: float, near: float) -> None:
        for kernel in self.kernels:
            kernel.settle(time, near)

    def forget(self, time: float) -> None:
        for kernel in self.kernels:
            kernel.forget(time)


class LaneLaws(Law):
    """Has the outputs of all lanes as its own attributes."""

    def __init__(self, wide: WideAssembly) -> None:
        self._wide = wide
        self._laws: list[Law] = [lane.block.continuous_law() for lane in wide.lanes]
        self._kernels = _Kernels([law.kernel for law in self._laws])
        self._punctual = [law for law in self._laws if law.is_punctual]
        self.is_punctual, self.is_sampled = bool(self._punctual), self._laws[0].is_sampled
        if len({law.is_sampled and lane.block.sampling_step() for law, lane in zip(self._laws, wide.lanes)}) > 1:
            raise InputError("in Model Exchange all lanes need the same samplingPeriod. Or set communicationStep")
        outputs = [name for name, held in wide.lanes[0].held.items() if held.variable.causality == "output"]
        outputs = [name for name in outputs if name not in wide.held]
        self._names = [in_lane(name, lane) for lane in range(1, len(self._laws) + 1) for name in outputs]
        self._holders, self._attributes = [law for law in self._laws for _ in outputs], outputs * len(self._laws)
        self._was_odd: set[int] = set()

    @property
    def kernel(self) -> Any:
        return self._kernels

    @kernel.setter
    def kernel(self, restored: _Kernels) -> None:
        self._kernels = restored
        for law, kernel in zip(self._laws, restored.kernels, strict=True):
            law.kernel = kernel

    def evaluate(self, time: float, near: float) -> None:
        try:
            for law in self._laws:
                law.evaluate(time, near)
        except InputError as error:
            raise self._wide.blamed(self._laws.index(law), error) from None
        vars(self).update(zip(self._names, map(getattr, self._holders, self._attributes)))
        kernels = self._kernels
        kernels.overrun = max([kernel.overrun for kernel in kernels.kernels])
        kernels.due = min([law.kernel.due for law in self._punctual], default=NEVER)

    def has_odd_inputs(self) -> bool:
        return any(law.has_odd_inputs() for law in self._laws)

    def warn(self) -> None:
        odd = {index for index, law in enumerate(self._laws) if law.has_odd_inputs()}
        for index in sorted(odd | self._was_odd):
            try:
                self._laws[index].warn()
            except InputError as error:
                raise self._wide.blamed(index, error) from None
        self._was_odd = odd
