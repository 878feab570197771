"""The Navigator, the follower and the simulator on lattice paths, judged by Shapely."""

import math

import numpy as np
import pytest
import shapely
import swept
from scenes import cluttered, room
from swept import ROBOTS, contacts, motions, solid_squares

from astar_planner import Grid, Pilot, Planner, Settings
from astar_planner.follower import Follower, FollowerSettings, Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import NavigatorSettings, State
from astar_planner.sim import Lidar, Obstacle, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop


def loop_for(grid, robot, start, obstacles=(), **limits):
    kind = {"algorithm": "lattice", **ROBOTS[robot]}
    settings = NavigatorSettings(**kind)
    world = World(grid, [SimulatedRobot.described_by(settings, Pose(*start))], obstacles)
    return ClosedLoop(world, Pilot(grid, **kind, **limits), Lidar(noise_m=0.01))


def drive(loop, goal):
    """The poses that the robot went through to arrive untouched, and the paths that it held."""
    loop.pilot.navigator.on_goal(goal)
    trail, paths = [loop.robot.pose], {}
    while loop.pilot.navigator.goal and loop.world.time_s < 90:
        decision = loop.tick()
        trail.append(loop.robot.pose)
        if len(decision.poses):
            paths.setdefault(decision.path_id, decision.poses)
    assert loop.pilot.navigator.decision.status is State.ARRIVED
    error = Pose(*goal).inverse().apply(loop.robot.pose)
    assert math.hypot(error.x, error.y) < 0.11 and abs(error.yaw) < 0.11
    assert loop.robot.collisions == 0
    poses = np.array(trail)
    assert contacts(solid_squares(loop.world.truth), loop.robot.outline.corners, poses) == 0
    return poses, list(paths.values())


@pytest.mark.parametrize("speed", [0.25, 1.0])
def test_the_cart_drives_through_the_door(speed):
    drive(loop_for(swept.DOOR, "cart", (1, 1, 1.5), max_speed_m_s=speed), (5, 3, 3))


def test_the_cart_passes_the_door_although_its_pose_is_noisy(rng):
    loop = loop_for(swept.DOOR, "cart", (1, 1, 1.5))
    loop.localise = lambda pose: Pose(*(pose + rng.normal([0, 0.02, 0], 0.01)))
    loop.drive_to((5, 2, 0), within_s=90)
    assert loop.pilot.navigator.decision.status is State.ARRIVED and loop.robot.collisions == 0


def test_the_car_reverses_in_between_two_boxes():
    trail, _ = drive(loop_for(swept.STREET, "car", (0.6, 1.5, 0)), (2.4, 0.35, 0))
    ahead, left, turns = motions(trail)
    assert ahead[ahead < 0].sum() < -0.5 and abs(left).max() < 1e-3
    assert (abs(turns) * 0.8 <= abs(ahead) + 2e-3).all()


def test_the_omnidirectional_cart_slides_into_a_bay():
    bay = room(5, 3, (0, 0, 1.8, 1), (3.2, 0, 5, 1))
    trail, _ = drive(loop_for(bay, "omnidirectional cart", (1, 2, 1)), (2.5, 0.4, 0))
    assert motions(trail)[1].sum() < -0.5


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_held_path_that_a_new_obstacle_blocks_is_replaced(robot):
    box = Obstacle(4, 2, appears_within_m=0.8)
    loop = loop_for(room(8, 4), robot, (1, 2, 0), [box], max_speed_m_s=0.6)
    _, paths = drive(loop, (7, 2, 0))
    assert contacts(solid_squares(loop.world.truth), loop.robot.outline.corners, paths[0]) > 0


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_body_stays_on_its_path_through_every_kind_of_manoeuvre(rng, robot):
    kind = {"algorithm": "lattice", "allow_reversing": True, **ROBOTS[robot]}
    planner, settings = Planner(room(6, 6), Settings(**kind)), FollowerSettings(**kind)
    for _ in range(4):
        start, goal = rng.uniform([2, 2, -3], [4, 4, 3], (2, 3))
        path = planner.plan(start, goal).poses
        swath = shapely.union_all(swept.bodies(settings.outline.corners, path)).buffer(0.02)
        follower, base, trail = (
            Follower(settings),
            SimulatedRobot.described_by(settings, Pose(*start)),
            [],
        )
        follower.follow(path)
        while len(trail) < 2000 and (len(trail) < 2 or trail[-2] != trail[-1]):
            base.command(follower.drive(base.pose, 0.05 * len(trail)))
            assert abs(follower.velocity.turn_rad_s) <= settings.max_turn_rad_s + 1e-9
            base.move(0.05)
            trail.append(base.pose)
        assert Pose(*goal).inverse().apply(base.pose) == pytest.approx((0, 0, 0), abs=0.03)
        assert shapely.within(
            swept.bodies(settings.outline.corners, np.array(trail), 0), swath
        ).all()


@pytest.mark.parametrize(
    "end", [(5, 2, 0), (1, 2, 0), (3, 3.5, 0), (3, 2, 3)], ids=["ahead", "back", "aside", "turn"]
)
def test_the_guard_stops_the_body_short_of_what_its_path_runs_into(end):
    grid = room(6, 4, (4, 2.15, 4.2, 2.35), (1.8, 1.6, 2, 1.85), (3.3, 2.45, 3.5, 2.65))
    loop = loop_for(grid, "omnidirectional cart", (3, 2, 0))
    loop.pilot.follower.follow(np.linspace((3, 2, 0), end, 50))
    for _ in range(300):
        loop.pilot.follower.see("scan", Lidar().scan(loop.world, loop.robot))
        loop.robot.command(loop.pilot.follower.drive(loop.robot.pose, loop.world.time_s))
        loop.world.step(0.05)
    assert loop.robot.collisions == 0
    assert loop.pilot.follower.status.name == "NO_PROGRESS"
    at_rest = np.array([loop.robot.pose])
    assert contacts(solid_squares(grid), loop.robot.outline.corners, at_rest, 0.35)


def test_a_simulated_car_neither_slides_nor_turns_on_the_spot():
    car = SimulatedRobot.described_by(Settings(algorithm="lattice", **ROBOTS["car"]), Pose(0, 0))
    car.command(Velocity(0, 1, 1))
    car.move(0.2)
    assert car.pose == (0, 0, 0)


def test_simulated_contact_agrees_with_shapely(rng):
    grid = Grid(cluttered(rng, 200, 200, 25, 6), 0.05, (0, 0, 0.4))
    squares, settings, verdicts = solid_squares(grid), Settings(footprint=swept.CAR), []
    for x, y in grid.to_world(rng.uniform(20, 180, (300, 2))):
        poses = np.array([x, y, 0]) + rng.uniform(-1, 1, (2, 3)) * [[0, 0, 3], [1.5, 1.5, 3]]
        world = World(grid, [SimulatedRobot.described_by(settings, Pose(*pose)) for pose in poses])
        world.step(0.05)
        first, second = swept.bodies(settings.outline.corners, poses, 0)
        verdicts.append(first.intersects(second) or len(squares.query(first, "intersects")) > 0)
        assert world.robots[0].is_touching == verdicts[-1]
    assert 30 < sum(verdicts) < 270


def test_a_lidar_sees_the_side_of_a_cart_rather_than_its_enclosing_disc():
    cart, viewer = (
        SimulatedRobot.described_by(Settings(**ROBOTS["cart"]), Pose(3, 3)),
        SimulatedRobot(Pose(3, 1)),
    )
    ranges = World(room(6, 6), [viewer, cart]).ranges(viewer, viewer.pose, np.radians([90, 80]), 9)
    assert ranges == pytest.approx([1.75, 1.75 / math.sin(math.radians(80))])
