"""The planners that read the layered costmap."""

from __future__ import annotations

import dataclasses

from astar_planner.costmap.layered import LayeredCostmap
from astar_planner.planner import Planner
from astar_planner.search import Stop

_SETTLED_AFTER_S = 2.0


class Planners:
    """Each is made when first needed, and again only if its costmap or its own settings change."""

    def __init__(self, costmap: LayeredCostmap, stop: Stop) -> None:
        self._costmap, self._stop = costmap, stop
        self._made: dict[bool, Planner] = {}  # by whether it takes unknown space to be open
        self._settings = costmap.settings
        self._earlier_repairs = 0
        self._map_seen: object = None
        self._map_changed_s = 0.0

    @property
    def usual(self) -> Planner:
        return self._planner(optimistic=False)

    @property
    def optimistic(self) -> Planner:
        """It takes unknown space to be open."""
        return self._planner(optimistic=True)

    @property
    def shortcomings(self) -> list[str]:
        """What the default search would do better. Nothing, if it cannot do this one's job."""
        search = self.usual.search
        traits = {"ignores costs": search.honours_costs, "cannot repair": search.repairs}
        lacks = [trait for trait, has_it in traits.items() if not (has_it or search.checks_body)]
        name = self._settings.algorithm
        return [f"This search, '{name}', {' and '.join(lacks)}."] if lacks else []

    @property
    def tree_repairs(self) -> int:
        """How often D* Lite has repaired a goal's tree, in all."""
        return self._earlier_repairs + sum(each.search.repair_count for each in self._made.values())

    def prepare_slice(self, now_s: float, landmarks: bool, tree: bool) -> bool:
        """About a millisecond of work ahead of need. Returns whether nothing is left to do."""
        master = self._costmap.master
        if (seen := (master, master.map_revision)) != self._map_seen:
            self._map_seen, self._map_changed_s = seen, now_s
        is_settled = abs(now_s - self._map_changed_s) >= _SETTLED_AFTER_S
        if True in self._made and not self.optimistic.prepare_slice(False, tree):
            return False
        return self.usual.prepare_slice(landmarks and is_settled, tree)

    def _planner(self, optimistic: bool) -> Planner:
        master, settings = self._costmap.master, self._costmap.settings
        planner = self._made.get(optimistic)
        if planner and planner.costmap is master and settings is self._settings:
            return planner
        self._settings, optimism = settings, dataclasses.replace(settings, allow_unknown=True)
        for kind, old in list(self._made.items()):
            if old.costmap is not master or not old.retune(optimism if kind else settings):
                self._earlier_repairs += self._made.pop(kind).search.repair_count
        if optimistic not in self._made:
            self._made[optimistic] = Planner(
                master, optimism if optimistic else settings, self._stop
            )
        return self._made[optimistic]
