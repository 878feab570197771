"""Boxes that are in the world but not on the map."""

from dataclasses import dataclass


@dataclass(eq=False)
class Obstacle:
    """A square, aligned with the map's cells. It never lands on a robot or a person."""

    x: float
    y: float
    size_m: float = 0.5
    appears_within_m: float = float("inf")  # of any robot
    # It goes to and fro between its first place and this one.
    paces_to: tuple[float, float] | None = None
    speed_m_s: float = 0.3
    is_present: bool = False
