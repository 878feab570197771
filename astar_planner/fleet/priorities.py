"""Prioritised planning (Erdmann and Lozano-Pérez, 1987), and the search for an order that works.

Lengths are in cells, and times in ticks.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from astar_planner.fleet.reservations import Reservations
from astar_planner.fleet.sipp import Trip
from astar_planner.search import Stop
from astar_planner.status import Status

_SIDESTEP_SHARES = (0.85, 0.7, 0.55, 0.4, 0.25)  # of the distance that two robots must keep


@dataclass(eq=False)
class Member:
    """One robot. Its radii include its half of the clearance."""

    name: Hashable
    radius: float
    radius_at_start: float
    trip: Trip | None = None  # None if it stays where it is
    stops: list = field(default_factory=list)  # each (x, y, arrival, departure)
    held: Sequence[Sequence[float]] = ()  # a line that it keeps for good

    def moves(self) -> list[tuple[float, ...]]:
        """Its waits and drives, as `Reservations` takes them."""
        moves: list[tuple[float, ...]] = [
            (x, y, x, y, arrival, departure, self.radius if at else self.radius_at_start)
            for at, (x, y, arrival, departure) in enumerate(self.stops)
            if departure > arrival
        ]
        moves += [(*a[:2], *b[:2], a[3], b[2], self.radius) for a, b in pairwise(self.stops)]
        return moves + [(*a, *b, 0, math.inf, self.radius) for a, b in pairwise(self.held)]


class Priorities:
    """Plans the robots one after another, each round those before it.

    Short trips go first. A robot that finds no way moves to the front. If that order has failed
    already, it goes first but keeps to one side, so that the others may pass. Failing that, they
    wait for it, twice as long each time. Last of all the order is shuffled.
    """

    def __init__(self, members: Sequence[Member], tolerate_delays: bool, stop: Stop) -> None:
        self._tolerate_delays, self._stop = tolerate_delays, stop
        self._largest_radius = max((member.radius for member in members), default=0.0)
        self._solo_ticks = {member: member.trip.solo_ticks for member in members if member.trip}
        self._staying = [member for member in members if member.trip is None]
        self._order = sorted(self._solo_ticks, key=self._solo_ticks.__getitem__)
        self._head_starts: dict[tuple[Member, Member], float] = {}  # by (who waits, for whom)
        self._sidesteps: dict[Member, list] = {}  # stops to prefer to the quickest
        self._has_sidestepped: set[Member] = set()
        self.attempts = self.expansions = 0

    def solve(self, max_attempts: int) -> tuple[Status, list[Member]]:
        """Fills in each member's stops, or gives the robot that is stuck and those in its way."""
        tried: set[tuple[Member, ...]] = set()
        failures: Counter[tuple[Member, ...]] = Counter()
        shuffler = random.Random(0)
        while self.attempts < max_attempts:
            tried.add(tuple(self._order))
            status, stuck = self._attempt()
            if stuck is None:
                return status, []
            if status is not Status.NO_PATH:
                return status, list(max(failures, key=failures.__getitem__, default=[stuck]))
            blockers = self._in_the_way_of(stuck)
            if stuck is self._order[0] or any(member.trip is None for member in blockers):
                return status, [stuck, *blockers]  # no order moves the robots that stay
            failures[(stuck, *blockers)] += 1
            promoted = [stuck, *(member for member in self._order if member is not stuck)]
            if tuple(promoted) not in tried or self._find_sidestep(stuck, blockers):
                self._order = promoted
            elif self._give_head_start(stuck, blockers):
                tried.clear()
            else:
                self._head_starts.clear()
                self._sidesteps.clear()
                self._has_sidestepped.clear()
                shuffler.shuffle(self._order)
        return Status.NO_PATH, list(max(failures, key=failures.__getitem__))

    def _attempt(self) -> tuple[Status, Member | None]:
        self.attempts += 1
        taken = self._reserving(self._staying)
        for member in self._order:
            member.stops = self._sidesteps.get(member, [])
            if not member.stops or taken.meets(member.moves()):
                status = self._schedule(member, taken, self._delay_of(member))
                if status is not Status.OK:
                    return status, member
            taken.add(member.moves())
        return Status.OK, None

    def _schedule(self, member: Member, taken: Reservations, delay: float) -> Status:
        assert member.trip is not None
        status, member.stops, expansions = member.trip.schedule(
            taken, member.radius, member.radius_at_start, delay, self._stop
        )
        self.expansions += expansions
        return status

    def _delay_of(self, member: Member) -> float:
        rank = self._order.index
        return max(
            (
                ticks
                for (waits, other), ticks in self._head_starts.items()
                if waits is member and rank(member) < rank(other)
            ),
            default=0,
        )

    def _in_the_way_of(self, stuck: Member) -> list[Member]:
        """Those who block its quickest way: of the robots that stay, if they alone shut it in."""
        suspects = self._order[: self._order.index(stuck)]
        if self._schedule(stuck, self._reserving(self._staying), 0) is not Status.OK:
            suspects = self._staying
            self._schedule(stuck, self._reserving([]), 0)
        its_way = self._reserving([stuck])
        return [member for member in suspects if its_way.meets(member.moves())]

    def _find_sidestep(self, stuck: Member, blockers: list[Member]) -> bool:
        """Go as far round the blockers as there is room for, and leave them the rest."""
        if stuck in self._has_sidestepped:
            return False
        self._has_sidestepped.add(stuck)
        for share in _SIDESTEP_SHARES:
            taken = self._reserving(self._staying)
            for blocker in blockers:
                radius = share * (blocker.radius + stuck.radius) - stuck.radius
                taken.add(replace(blocker, radius=radius, radius_at_start=radius).moves())
            if self._schedule(stuck, taken, 0) is Status.OK:
                self._sidesteps[stuck] = stuck.stops
                return True
        return False

    def _give_head_start(self, stuck: Member, blockers: list[Member]) -> bool:
        """False once even time for its whole trip has not helped."""
        trip_ticks = self._solo_ticks[stuck]
        helped = False
        self._sidesteps.pop(stuck, None)
        for blocker in blockers:
            ticks = self._head_starts.get((blocker, stuck), 0)
            enough = trip_ticks + self._solo_ticks.get(blocker, -math.inf)
            if ticks < enough:
                self._head_starts[blocker, stuck] = max(2 * ticks, math.ceil(enough / 16))
                helped = True
        return helped

    def _reserving(self, members: Sequence[Member]) -> Reservations:
        taken = Reservations(self._largest_radius, self._tolerate_delays)
        for member in members:
            taken.add(member.moves())
        return taken
