"""A tour of a flat on each simulated base, with nothing told to the follower. Takes a minute."""

import sys

from measure import DOCS, publish, table

from astar_planner.sim.robot import BASES

sys.path.insert(0, str(DOCS.parent / "test" / "support"))
from flat import tour  # isort: skip
from swept import ROBOTS  # isort: skip

SPEEDS_M_S = 0.25, 0.5, 1.0
CAR = {"algorithm": "lattice", "allow_reversing": True, **ROBOTS["car"]}


def main() -> None:
    rows = []
    for name, motors in BASES.items():
        body = CAR if "steering_rad_s" in motors else {}
        goals, contacts, ratios = [], 0, []
        for speed_m_s in SPEEDS_M_S:
            (loop, endings), (ideal, _) = (
                tour(each, noise=0.002, max_speed_m_s=speed_m_s, **body) for each in (motors, {})
            )
            goals, contacts = goals + endings, contacts + loop.robot.collisions
            ratios.append(f"{loop.world.time_s / ideal.world.time_s:.2f}")
        rows.append([name, f"{goals.count('ARRIVED')} of {len(goals)}", contacts, *ratios])
    speeds = (f"Time over ideal, {speed_m_s} m/s" for speed_m_s in SPEEDS_M_S)
    publish("benchmarks.md", "bases", table(["Base", "Arrived", "Contacts", *speeds], rows))


if __name__ == "__main__":
    main()
