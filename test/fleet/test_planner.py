import math
from dataclasses import replace

import fleet_checks as checks
import numpy as np
import pytest
import reference
import shapely
from scenes import cluttered, room
from scipy import ndimage

from astar_planner import Grid, InputError, Status, load_map
from astar_planner.fleet import FleetPlanner, FleetSettings, Robot
from astar_planner.fleet.reservations import Reservations, comes_within

UNIT_GRID = FleetSettings(speed_m_s=1, time_step_s=1, neighbours=4, goal_tolerance_m=0)


def drawn(drawing, **goals):
    """A planner and its robots: each starts at a small letter, and ends at the capital, or where
    `goals` says that another starts."""
    symbols = np.array([list(line) for line in drawing.split()])
    places = {symbols[row, col]: (col + 0.5, row + 0.5) for row, col in np.ndindex(symbols.shape)}
    robots = [
        Robot(str(name), place, places.get(goals.get(name, name.upper())))
        for name, place in places.items()
        if name.islower()
    ]
    return FleetPlanner(Grid(100 * (symbols == "#"), 1.0), UNIT_GRID), robots


def checked_costs(planner, robots):
    plan = planner.plan(robots)
    assert plan.status is Status.OK, plan.message
    starts, goals = (
        np.floor(places).astype(int)
        for places in ([r.start for r in robots], [r.goal or r.start for r in robots])
    )
    schedules = [plan.schedules[robot.name] for robot in robots]
    return checks.unit_grid_costs(schedules, planner.grid.occupancy == 0, starts, goals)


def unit_robots(starts, goals):
    ends = zip((starts + 0.5).tolist(), (goals + 0.5).tolist(), strict=True)
    return [Robot(number, start, goal) for number, (start, goal) in enumerate(ends)]


def test_a_robot_follows_right_behind_another():
    assert checked_costs(*drawn("ab...AB")).tolist() == [5, 5]


def test_one_robot_waits_a_step_at_a_crossing():
    scene = drawn("""
        #b#
        a.A
        #B#
    """)
    assert sorted(checked_costs(*scene)) == [2, 3]


@pytest.mark.parametrize("bays", ["#.#####", "##.####", "###.###", "#####.#"])
def test_robots_swap_ends_of_a_corridor_wherever_its_one_bay_is(bays):
    assert checked_costs(*drawn(f"a.....b {bays}", a="b", b="a")).max() >= 8


def test_a_robot_does_not_park_in_a_doorway_before_another_has_passed():
    planner, robots = drawn("""
        ###a###
        b..A..B
    """)
    assert checked_costs(planner, robots).tolist() == [4, 6]
    assert planner.plan(robots).attempts == 2


def test_a_robot_at_its_goal_steps_aside_and_comes_back():
    assert checked_costs(*drawn("b.a.B ##.##", a="a")).tolist() == [4, 3]


@pytest.mark.parametrize(
    ("drawing", "goals", "status", "names"),
    [
        ("a...b ##### c...C", {"a": "b", "b": "a"}, Status.NO_PATH, "ab"),
        ("b.a.B ##.## ##c##", {}, Status.NO_PATH, "ab"),
        ("a.b.A c...C", {"b": "A"}, Status.GOAL_BLOCKED, "ab"),
        ("a.b.. c...C", {"a": "b"}, Status.GOAL_BLOCKED, "ab"),
        ("a.#.A ##### c...C", {}, Status.NO_PATH, "a"),
    ],
)
def test_a_failure_names_the_robots_in_conflict_and_no_others(drawing, goals, status, names):
    planner, robots = drawn(drawing, **goals)
    plan = planner.plan(robots)
    assert (plan.status, sorted(plan.conflict), plan.schedules) == (status, list(names), {})
    assert all(repr(name) in plan.message for name in names)


def test_even_points_may_not_swap_places():
    planner, robots = drawn("ab", a="b", b="a")
    points = replace(UNIT_GRID, robot_radius_m=0, clearance_m=0)
    assert FleetPlanner(planner.grid, points).plan(robots).status is Status.NO_PATH


def test_crowded_random_grids_are_solved_without_conflict(rng):
    for _ in range(25):
        occupancy = cluttered(rng, 12, 12, 12, largest=1)
        reached = ndimage.label(occupancy == 0)[0]
        cells = np.argwhere(reached == np.bincount(reached.ravel())[1:].argmax() + 1)[:, ::-1]
        starts, goals = (rng.permutation(cells)[:25] for _ in range(2))
        planner = FleetPlanner(Grid(occupancy, 1.0), UNIT_GRID)
        costs = checked_costs(planner, unit_robots(starts, goals))
        assert (costs >= checks.solo_distances(occupancy == 0, starts, goals)).all()


def test_a_hundred_warehouse_agents_cost_within_15_percent_of_driving_alone(data):
    grid = load_map(data / "movingai" / "warehouse-10-20-10-2-1.map")
    starts, goals = checks.warehouse_agents(data, 100)
    costs = checked_costs(FleetPlanner(grid, UNIT_GRID), unit_robots(starts, goals))
    assert costs.sum() <= 1.15 * checks.solo_distances(grid.occupancy == 0, starts, goals).sum()


def test_contact_between_two_moves_agrees_with_dense_sampling(rng):
    times, verdicts = np.linspace(0, 4000, 4001), []
    for _ in range(600):
        moves, tracks = [], []
        for _ in range(2):
            ends = rng.uniform(0, 4, (2, 2))
            begins = rng.integers(1000)
            span = begins, begins + rng.integers(500, 3000)
            moves.append((*ends.ravel(), *span, 0.4))
            tracks.append([np.interp(times, span, axis, np.nan, np.nan) for axis in ends.T])
        distances = np.hypot(*np.subtract(*tracks))
        least = np.min(distances, initial=np.inf, where=~np.isnan(distances))
        taken = Reservations(0.4, False)
        taken.add(moves[:1])
        if abs(least - 0.8) > 0.01:
            verdicts.append(taken.meets(moves[1:]))
            assert verdicts[-1] == (least < 0.8)
        lines = [np.reshape(move[:4], (2, 2)) for move in moves]
        is_near = shapely.distance(*shapely.linestrings(lines)) < 0.8
        assert comes_within(*lines[0], lines[1], 0.8) == is_near
    assert 100 < sum(verdicts) < 500


@pytest.mark.parametrize("tolerate_delays", [False, True])
def test_bodies_of_mixed_size_and_speed_keep_apart_on_a_fine_map(rng, tolerate_delays):
    boxes = [(4, 0, 4.3, 2.2), (4, 3.8, 4.3, 6), (1.8, 2.7, 2.4, 3.3)]
    grid = Grid(room(8, 6, *boxes).occupancy, 0.05, (3, -2, 0.7))
    walls = shapely.union_all([shapely.box(*box) for box in boxes])
    planner = FleetPlanner(grid)
    places = np.array([(x, y) for x in (0.8, 5.8, 7.2) for y in (0.9, 2.3, 3.7, 5.1)])
    for _ in range(4):
        starts, goals = (rng.permutation(places) + rng.uniform(-0.1, 0.1, (12, 2)) for _ in "sg")
        starts, goals = grid.to_world(starts / 0.05), grid.to_world(goals / 0.05)
        radii, speeds = rng.choice([0.15, 0.35], 7), rng.uniform(0.2, 1.5, 7)
        robots = list(map(Robot, range(7), starts, goals, radii, speeds))
        plan = planner.plan(robots, tolerate_delays=tolerate_delays)
        assert plan.status is Status.OK, plan.message
        checks.assert_apart(plan.schedules, radii, 0.2)
        for robot in robots:
            schedule = plan.schedules[robot.name]
            np.testing.assert_allclose(schedule.position_at([0, 1e6]), [robot.start, robot.goal])
            lengths = np.hypot(*np.diff(schedule.points, axis=0).T)
            drives = schedule.arrivals_s[1:] - schedule.departures_s[:-1]
            np.testing.assert_allclose(drives, lengths / robot.speed_m_s, atol=0.00101)
            line = shapely.linestrings(reference.in_cells(schedule.points, grid) * 0.05)
            assert shapely.distance(line, walls) > robot.radius_m


@pytest.mark.parametrize(("radius_m", "status"), [(0.15, Status.OK), (0.3, Status.NO_PATH)])
def test_only_small_robots_pass_each_other_in_a_corridor(radius_m, status):
    robots = [
        Robot("a", (0.6, 0.7), (5.4, 0.7), radius_m),
        Robot("b", (5.4, 0.7), (0.6, 0.7), radius_m),
    ]
    assert FleetPlanner(room(6, 1.4)).plan(robots).status is status


def test_a_door_that_the_coarse_roadmap_misses_is_still_found():
    grid = room(6, 6, (0, 2, 3, 2.1), (3.7, 2, 6, 2.1), (2.9, 2, 3, 3.5), (2.9, 2.8, 5, 2.9))
    plan = FleetPlanner(grid, FleetSettings(spacing_m=1.5)).plan([Robot("a", (1, 1), (1, 5))])
    assert plan.status is Status.OK


def test_robots_that_start_within_the_clearance_draw_apart():
    robots = [Robot("a", (2, 2), (3.5, 2)), Robot("b", (2.5, 2), (0.8, 2))]
    plan = FleetPlanner(room(5, 4)).plan(robots)
    checks.assert_apart(plan.schedules, {"a": 0.22, "b": 0.22}, 0.06)
    assert plan.status is Status.OK
    robots[1] = Robot("b", (2.4, 2))
    assert FleetPlanner(room(5, 4)).plan(robots).status is Status.START_BLOCKED


def test_a_start_by_a_wall_is_led_out_and_a_goal_by_one_is_moved():
    plan = FleetPlanner(room(4, 3)).plan([Robot("a", (0.28, 1.5), (3.7, 1.5))])
    points = plan.schedules["a"].points
    assert plan.status is Status.NEAR_GOAL and "'a'" in plan.message
    assert points[0] == pytest.approx((0.28, 1.5)) and (np.diff(points[:3, 0]) > 0).all()
    assert 0 < math.dist(points[-1], (3.7, 1.5)) <= 0.25


def test_updates_and_keepout_reach_robots_of_every_size():
    planner, robots = FleetPlanner(room(4, 2)), [Robot("a", (0.6, 1), (3.4, 1), 0.1)]
    assert planner.plan(robots).found
    planner.update(np.full((40, 1), 100), 0, 40)
    assert planner.plan(robots).status is Status.NO_PATH
    planner.update(np.zeros((40, 1), int), 0, 40)
    assert planner.plan(robots).found
    planner.set_keepout(room(4, 2, (2, 0, 2.1, 2)))
    assert planner.plan([robots[0]._replace(radius_m=0.15)]).status is Status.NO_PATH


def test_planning_can_be_cancelled_or_run_out_of_time():
    grid, robots = room(30, 30), [Robot("a", (1, 1), (29, 20))]
    hurried = FleetPlanner(grid, FleetSettings(time_limit_s=1e-6))
    assert hurried.plan(robots).status is Status.TIMED_OUT
    planner = FleetPlanner(grid)
    planner.stop.cancel()
    assert planner.plan(robots).status is Status.CANCELLED
    planner.stop.reset()
    assert planner.plan(robots).found and planner.plan([]).found


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        ([Robot("a", (1, 1)), Robot("a", (2, 1))], "Two robots are named 'a'"),
        ([Robot("a", (1, math.nan))], "start of robot 'a'"),
        ([Robot("a", (1, 1), (2, 1), speed_m_s=0)], "Robot 'a': speed_m_s"),
        ([Robot("a", (1, 1), (2, 1), radius_m=-1)], "Robot 'a': robot_radius_m"),
        ([((1, 1), (2, 1))], "list of Robot"),
    ],
)
def test_bad_robots_are_refused_by_name(robots, cause):
    with pytest.raises(InputError, match=cause):
        FleetPlanner(room(3, 2)).plan(robots)
