"""Schedules by hand in wheels up to 0.2.34, where only the older `nvfuser` module can.

That module takes a whole definition first, and then its schedule. fsh's export mixes the two, so
the operations are recorded as they come, and the steps are kept until the definition is closed.
"""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Self

old: Any = importlib.import_module("nvfuser")
TAKES_A_POSITION = ("cat", "gather", "index_select", "take_along_axis", "size")


def unwrap(value: Any) -> Any:
    if isinstance(value, list):
        return [unwrap(item) for item in value]
    return value.tensor if isinstance(value, TensorView) else value


class TensorView:
    def __init__(self, fd: "FusionDefinition", tensor: Any = None) -> None:
        self.fd, self.tensor, self.text = fd, tensor, ""
        fd.views.append(self)

    def __str__(self) -> str:
        return self.text

    def __getattr__(self, name: str) -> Any:
        return lambda *values, **options: getattr(self.fd.sched, name)(self, *values, **options)

    def size(self, dim: int) -> Any:
        return self.fd.old.ops.size(self.tensor, dim)

    def axis(self, position: int) -> Any:
        return SimpleNamespace(parallelize=lambda how: self.parallelize(position, how))

    def merge(self, outer: int, inner: int) -> None:
        if inner != outer + 1:
            if (outer < 0) != (inner < 0):
                raise NotImplementedError("a merge of axes that are counted from both ends")
            first = min(outer, inner)
            self.reorder({outer: first, inner: first + 1})
            outer = first
        self.fd.sched.merge(self, outer)


class Calls:
    def __init__(self, make: Callable[..., Any]) -> None:
        self.make = make

    def __getattr__(self, name: str) -> Any:
        return lambda *values, **options: self.make(name, *values, **options)


class FusionDefinition:
    def __init__(self) -> None:
        old.FusionCache.reset()
        self.old = old.FusionDefinition()
        self.ops, self.sched = Calls(self.operate), Calls(self.keep_step)
        self.views: list[TensorView] = []
        self.steps: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        self.old._setup_definition()
        return self

    def __exit__(self, *failure: object) -> None:
        self.old._finalize_definition()

    def wrap(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.wrap, value))
        return TensorView(self, value) if isinstance(value, old.Tensor) else value

    def define_tensor(self, **options: Any) -> Any:
        return self.wrap(self.old.define_tensor(**options))

    def define_scalar(self, *value: Any, dtype: Any = None) -> Any:
        return self.old.define_scalar(*value, dtype=dtype)

    def add_output(self, *tensors: TensorView) -> None:
        self.old.add_output(*map(unwrap, tensors))

    def operate(self, name: str, *values: Any, **options: Any) -> Any:
        if name not in TAKES_A_POSITION:
            values = tuple(
                self.define_scalar(value) if isinstance(value, int | float) else value
                for value in values
            )
        return self.wrap(getattr(self.old.ops, name)(*map(unwrap, values), **options))

    def keep_step(self, name: str, *values: Any, **options: Any) -> TensorView:
        made = TensorView(self)

        def step() -> None:
            given = {key: unwrap(value) for key, value in options.items()}
            made.tensor = getattr(self.old.sched, name)(*map(unwrap, values), **given)

        self.steps.append(step)
        return made

    def manual_execute(self, inputs: list[Any]) -> Any:
        self.old._setup_schedule(inputs)
        for step in self.steps:
            step()
        for view in self.views:
            view.text = self.old.sched.to_string(view.tensor) if view.tensor else ""
        self.old._finalize_schedule(inputs)
        return self.old._execute(inputs, _enable_options=[], _disable_options=[])[0]


class OldFrontend:
    """The part of `nvfuser_direct` that the worker uses."""

    FusionDefinition, TensorView = FusionDefinition, TensorView

    def __getattr__(self, name: str) -> Any:
        return getattr(old, name)
