"""Malformed input gets a status or an InputError: never a crash, a hang or another exception.

scripts/test runs this file a second time on kernels that check every index.
"""

import contextlib
import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as some
from hypothesis.extra import numpy as some_numpy
from PIL import Image
from scenes import centre, room
from swept import ROBOTS

from astar_planner import Grid, InputError, Planner, Settings, load_map
from astar_planner.costmap.layered import Layer
from astar_planner.fleet import FleetPlanner, FleetSettings, Robot
from astar_planner.follower import BaseModel, Follower, FollowerSettings, Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Navigator, NavigatorSettings
from astar_planner.perception.cloud.flattening import CloudSettings, scan_of_cloud
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings
from astar_planner.search.registry import ALGORITHMS

anything = some.floats() | some.floats(-3, 3) | some.sampled_from([0.0, 1e-300, 1e9, -1e9, 3e38])
points = some.lists(anything, max_size=4)
nearby = some.tuples(some.floats(-0.2, 1.2), some.floats(-0.2, 1.2), some.floats(-7, 7))
small = some_numpy.array_shapes(min_dims=2, max_dims=2, max_side=14)
occupancies = some_numpy.arrays(np.int8, small, elements=some.sampled_from([0, 0, 0, -1, 99, 100]))
arrays = some_numpy.arrays(
    some_numpy.scalar_dtypes(), some_numpy.array_shapes(min_dims=0, max_dims=3, min_side=0)
)
grids = some.builds(Grid, occupancies, some.sampled_from([0.01, 0.07, 1.0, 1e4]), nearby)


@settings(max_examples=200)
@given(
    occupancies | arrays, anything, points, points, points, occupancies | arrays, some.integers()
)
def test_malformed_grids_poses_and_patches(
    occupancy, resolution_m, origin, start, goal, patch, row
):
    planner = Planner(room(1, 1))
    with contextlib.suppress(InputError):
        planner = Planner(Grid(occupancy, resolution_m, origin))
    with contextlib.suppress(InputError):
        planner.update(patch, row, 0)
    with contextlib.suppress(InputError):
        plan = planner.plan(start, goal)
        assert plan.message and np.isfinite(plan.poses).all()


@settings(max_examples=400)
@given(grids, some.sampled_from(list(ALGORITHMS)), some.booleans(), nearby, nearby, occupancies)
def test_every_algorithm_on_tiny_maps_with_ends_on_and_off_the_edges(
    grid, algorithm, unknown, start, goal, patch
):
    radius_m = min(grid.resolution_m, 5) * unknown
    planner = Planner(
        grid,
        Settings(
            algorithm=algorithm, allow_unknown=unknown, robot_radius_m=radius_m,
            inflation_radius_m=2 * radius_m, time_limit_s=0.2,
        ),
    )  # fmt: skip
    start, goal = (
        (*centre(grid, (y * grid.height - 0.5, x * grid.width - 0.5)), yaw)
        for x, y, yaw in (start, goal)
    )
    plans = [planner.plan(start, goal)]
    planner.prepare()
    planner.update(patch[: grid.height, : grid.width])
    plans.append(planner.replan(start))
    for plan in plans:
        assert plan.message and np.isfinite(plan.poses).all()
        assert not plan.found or tuple(plan.poses[0, :2]) == start[:2]


@settings(max_examples=200)
@given(
    some_numpy.arrays(np.float32, some.integers(0, 40))
    | some.lists(some.floats(0, 2), max_size=40),
    some.tuples(anything, anything, anything, anything) | some.just((-3, 0.2, 0, math.inf)),
    some.tuples(anything, anything, anything) | nearby,
    some.tuples(anything, anything, anything) | nearby,
    points | nearby,
    anything | some.just(1.0),
    grids,
)
def test_malformed_scans_stamps_and_masks(ranges, geometry, mount, pose, goal, stamp_s, mask):
    navigator = Navigator(NavigatorSettings(robot_radius_m=0.05))
    navigator.on_map(room(1, 1).grown(4))
    navigator.on_mask(Layer.KEEPOUT if len(ranges) % 2 else Layer.TERRAIN, mask)
    navigator.on_goal(goal)
    for _ in range(2):
        navigator.on_pose(pose, stamp_s, 1.0)
        with contextlib.suppress(InputError):
            navigator.on_scan("scan", Scan(ranges, *geometry, stamp_s, Pose(*mount)), 1.0)
        decision = navigator.step(1.0)
        assert decision.message and np.isfinite(decision.poses).all()


bodies = some.sampled_from([{}, *ROBOTS.values()])
paths = some_numpy.arrays(
    float, some.tuples(some.integers(0, 6), some.just(3)), elements=some.floats(-1, 1) | anything
)
readings = some_numpy.arrays(float, some.integers(1, 40), elements=some.floats(0, 2) | anything)


def tables(columns):
    shapes = some.tuples(some.integers(0, 4), some.just(columns))
    return some_numpy.arrays(float, shapes, elements=some.floats(-1, 1))


@settings(max_examples=100)
@given(
    bodies,
    some.lists(some.tuples(paths, nearby, readings, some.floats(-1, 1)), min_size=1, max_size=3),
    some.tuples(tables(2), tables(6), some.just(math.inf), tables(3)),
)
def test_the_follower_with_odd_paths_poses_scans_and_times(body, events, known):
    follower, now_s = Follower(FollowerSettings(algorithm="lattice", **body)), 10.0
    for path, pose, ranges, jump_s in events:
        with contextlib.suppress(InputError):
            follower.follow(path)
        for step in range(5):
            now_s += 0.1 if step else jump_s
            follower.see("scan", Scan(ranges, -3.0, 0.15))
            follower.expect(Surroundings(now_s, *known))
            command = follower.drive(Pose(*pose).apply(Pose(0.01 * step, 0)), now_s)
            assert command.speed_m_s < 0.4 and abs(command.turn_rad_s) < 1.4


@settings(max_examples=100)
@given(
    some.sampled_from(["differential", "car"]),
    some.lists(some.tuples(some.booleans(), some.floats(-0.1, 0.4), nearby | points), max_size=30),
    some.sampled_from([0, 1.7e9]),
)
def test_a_base_model_with_odd_commands_and_poses(motion_model, events, time_s):
    base = BaseModel(motion_model)
    for is_command, step_s, values in events:
        time_s, values = time_s + step_s, [*values, 0.0, 0.0, 0.0][:3]
        if is_command:
            base.command(time_s, Velocity(*values))
        else:
            base.observe(time_s, Pose(*values))
    assert all(value is None or math.isfinite(value) for value in base.report())


@settings(max_examples=100)
@given(
    some_numpy.arrays(
        float,
        some.tuples(some.integers(0, 60), some.just(3)),
        elements=some.floats(-2, 2) | anything,
    ),
    nearby,
    bodies,
)
def test_clouds_of_odd_points(cloud, sensor, body):
    robot = Settings(algorithm="lattice", **body)
    with contextlib.suppress(InputError), np.errstate(all="ignore"):
        scan = scan_of_cloud(cloud, np.array(sensor), 1.0, CloudSettings(), robot)
        assert np.isfinite(scan.ranges[scan.returns(robot)]).all()


@settings(max_examples=60)
@given(occupancies, some.lists(some.tuples(nearby, nearby), min_size=1, max_size=3))
def test_fleets_on_tiny_maps_with_ends_on_and_off_the_edges(occupancy, trips):
    grid = Grid(occupancy, 0.25)
    size_m = 0.25 * np.array([grid.width, grid.height])
    robots = [
        Robot(n, size_m * start[:2], size_m * goal[:2]) for n, (start, goal) in enumerate(trips)
    ]
    plan = FleetPlanner(grid, FleetSettings(robot_radius_m=0.1, time_limit_s=0.2)).plan(robots)
    assert plan.message and len(plan.schedules) == len(robots) * plan.found


YAML = b"""image: a.png
resolution: 0.05
origin: [0, 0, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.2
"""
MOVING_AI = b"type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n"


@settings(max_examples=400)
@given(
    some.sampled_from(["a.yaml", "a.map", "PNG", "GIF", "PPM", "BMP"]),
    some.lists(
        some.tuples(some.integers(0, 120), some.integers(0, 4), some.binary(max_size=4)), max_size=3
    ),
)
def test_damaged_map_files(tmp_path, victim, damage):
    Image.new("L", (3, 2)).save(tmp_path / "a.png", "PNG" if "." in victim else victim)
    (tmp_path / "a.yaml").write_bytes(YAML)
    (tmp_path / "a.map").write_bytes(MOVING_AI)
    file = tmp_path / (victim if "." in victim else "a.png")
    content = bytearray(file.read_bytes())
    for at, length, insert in damage:
        content[at : at + length] = insert
    file.write_bytes(content)
    try:
        assert load_map(tmp_path / ("a.map" if victim == "a.map" else "a.yaml")).occupancy.size
    except InputError as error:
        assert str(tmp_path) in str(error)
