"""Taking maps, patches and masks into the costmap, and remembering which were refused."""

from __future__ import annotations

from numpy.typing import ArrayLike

from astar_planner.costmap.layered import Layer, LayeredCostmap
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.maps import Grid
from astar_planner.maps.resemblance import resembles
from astar_planner.navigator.decision import Decision, State

_NO_MAP = Decision(State.NO_MAP, "No map has arrived. Start a map server or SLAM, or pass map:=.")


class MapIntake:
    def __init__(self, costmap: LayeredCostmap) -> None:
        self._costmap = costmap
        self._refusals: dict[Layer, Decision] = {}
        self._masks_of_another_map: set[Layer] = set()

    def take_map(self, grid: Grid) -> bool:
        """Returns whether it shows another place than the last one did."""
        costmap = self._costmap
        if not costmap.settings.use_map:
            return False
        threshold = costmap.master.inflation.wall_threshold
        is_elsewhere = costmap.has_map and not resembles(costmap.map, grid, threshold)
        try:
            costmap.set_map(grid)
        except InputError as error:
            self.refuse(Layer.MAP, str(error))
            return False
        self._refusals.pop(Layer.MAP, None)
        if is_elsewhere:
            self._masks_of_another_map = costmap.masked_layers
        return is_elsewhere

    def take_patch(self, values: ArrayLike, row: int, col: int) -> None:
        """Before the first map a patch is ignored: that map will hold it."""
        costmap = self._costmap
        if costmap.settings.use_map and costmap.has_map and Layer.MAP not in self._refusals:
            try:
                costmap.patch(values, row, col)
            except InputError as error:
                self.refuse(Layer.MAP, str(error))

    def take_mask(self, layer: Layer, mask: Grid | SpeedMask | None) -> None:
        self._costmap.set_mask(layer, mask)
        self._refusals.pop(layer, None)
        self._masks_of_another_map.discard(layer)

    def refuse(self, layer: Layer, cause: str, state: State = State.BAD_MAP) -> None:
        cure = f"Send a whole, valid {layer.value}."
        if layer is Layer.MAP and self._costmap.has_map:
            cure += " Or send a new goal, to go on with the last good one."
        words = cause if state is State.NO_MAP else f"Refused the {layer.value}. {cause} {cure}"
        self._refusals[layer] = Decision(state, words)

    def carry_on(self) -> None:
        """Go on with the last good map, if there is one."""
        if self._costmap.has_map:
            self._refusals.pop(Layer.MAP, None)

    def problems(self) -> list[Decision]:
        problems = list(self._refusals.values())
        awaits_map = self._costmap.settings.use_map and not self._costmap.has_map
        return [*problems, _NO_MAP] if awaits_map and Layer.MAP not in self._refusals else problems

    def remarks(self) -> list[str]:
        """What the user should know, though it does not stop the robot."""
        remarks = [
            f"The mask on '{layer.value}' from the previous map still applies: send this map's own."
            for layer in Layer
            if layer in self._masks_of_another_map
        ]
        if self._costmap.looks_inflated and not self._costmap.settings.map_is_costmap:
            remarks.append("The map looks inflated already: set map_is_costmap.")
        return remarks
