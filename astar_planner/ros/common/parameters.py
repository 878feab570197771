"""Settings classes as ROS parameters."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from astar_planner.common.tunable import ParameterSpec, Tunable
from astar_planner.errors import InputError
from astar_planner.ros.common.shared_parameters import SharedParameters

T = TypeVar("T", bound=Tunable)


def declare_settings(
    node: Node, kind: type[T], on_change: Callable[[T], None] | None = None, shared: bool = False
) -> T:
    """Declare a parameter for each setting, and return their values.

    `on_change` gets each later valid change, and may refuse it by raising InputError. Without
    it the parameters are read-only. Changes pass between the nodes that are `shared`.
    """
    values = {}
    for spec in kind.specs():
        try:
            descriptor = _descriptor(spec, read_only=on_change is None)
            values[spec.name] = node.declare_parameter(spec.name, spec.default, descriptor).value
        except InvalidParameterValueException as error:
            raise InputError(f"{spec.name} must be {spec.allowed}. {error.args[0]}") from None
    settings = kind(**values)
    others = SharedParameters(node, values.keys()) if shared else None

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        changes = {new.name: new.value for new in parameters if new.name in values}
        try:
            changed = dataclasses.replace(settings, **changes)
            if on_change and changed != settings:
                on_change(changed)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        settings = changed
        if others:
            others.tell(changes)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    return settings


def _descriptor(spec: ParameterSpec, read_only: bool) -> ParameterDescriptor:
    # Dynamic typing, or rclpy would refuse 1 where it expects 1.0. The spec checks the type.
    descriptor = ParameterDescriptor(
        description=spec.description,
        additional_constraints=spec.allowed,
        dynamic_typing=True,
        read_only=read_only,
    )
    if spec.bounds and isinstance(spec.default, int):
        low, high = map(int, spec.bounds)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif spec.bounds:
        least, most = map(float, spec.bounds)
        descriptor.floating_point_range = [FloatingPointRange(from_value=least, to_value=most)]
    return descriptor
