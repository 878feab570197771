"""The tracker, against the simulator's truth."""

import math

import numpy as np
import pytest
from camera import depth_points
from scenes import room
from watching import PERIOD_S, Watcher, along, drifting, jumping, scans, standing, watch

from astar_planner import Pilot, Settings
from astar_planner.follower import Velocity
from astar_planner.geometry.footprint import parse_footprint
from astar_planner.geometry.pose import Pose
from astar_planner.perception.cloud.flattening import CloudSettings, scan_of_cloud
from astar_planner.perception.scan import Scan
from astar_planner.sim import LIDARS, Lidar, Obstacle, Person, RecordedCrowd, SimulatedRobot, World

HERE = Pose(10, 10)
AROUND = [0.1 + turn * math.tau / 6 for turn in range(6)]


def hall(*people, boxes=(), robots=(), **others):
    return World(room(20, 20, *boxes), [SimulatedRobot(HERE), *robots], people=people, **others)


def watched(world, seconds, rng, beams=1080, **faults):
    lidar = Lidar(beams, **{"noise_m": 0.01, **faults}, rng=rng)
    return watch(world, lidar, standing(HERE, seconds), drifting(world, rng))


def state(person):
    return person.x, person.y, person.vx_m_s, person.vy_m_s


def cluttered(rng):
    """Long shelves, boxes, a thicket of posts, and a fence of chairs' legs, beside y = 10."""
    boxes = [(3, 11, 9, 11.5), (2, 8.6, 2.6, 9.2), (5, 8.2, 5.4, 9.3), (16, 11, 16.5, 11.5)]
    thicket = np.argwhere(rng.random((30, 36)) < 0.1) * 0.15 + (10, 7.3)
    posts = [(x, y, 0.075) for x, y in thicket if abs(y - 10) > 0.45]
    return hall(boxes=boxes, posts=posts + [(x, 9.3, 0.01) for x in np.arange(6, 9.5, 0.2)])


@pytest.mark.parametrize("has_legs", [False, True])
@pytest.mark.parametrize(("range_m", "most_scans"), [(2, 3), (4, 5), (7.5, 6)])
def test_a_walker_is_soon_one_mover_with_the_right_velocity(range_m, most_scans, has_legs, rng):
    for heading in AROUND:
        vx, vy = 1.2 * math.cos(heading), 1.2 * math.sin(heading)
        person = Person(10 + range_m, 10.9, vx_m_s=vx, vy_m_s=vy, has_legs=has_legs)
        for count, (movers, _) in enumerate(watched(hall(person), 1.5, rng), start=1):
            assert len(movers) == 1 or (len(movers) == 0 and count < most_scans)
            if count > 10:
                assert math.dist(movers[0, :2], state(person)[:2]) < 0.15 + 0.035 * range_m
                assert math.dist(movers[0, 2:4], (vx, vy)) < 2 * movers[0, 5] < 0.6
                assert 0.25 <= movers[0, 4] < 0.4


@pytest.mark.parametrize("no_return", [math.inf, 0.0, math.nan, 81.83])
def test_a_walker_is_seen_against_open_space_however_no_return_is_written(no_return, rng):
    world = hall(Person(13, 9, vy_m_s=1.0))
    *_, (movers, points) = watched(world, 0.6, rng, 360, range_max_m=6.0, no_return=no_return)
    assert len(movers) == 1
    assert len(points) >= 9


@pytest.mark.parametrize("error", [drifting, jumping])
@pytest.mark.parametrize(("speed_m_s", "turn_rad_s"), [(2.0, 0.0), (0.7, 0.0), (1.0, 2.0)])
@pytest.mark.parametrize(("beams", "view", "noise_m"), [(360, math.tau, 0.02), (720, 4.71, 0.01)])
def test_nothing_still_is_ever_a_mover(error, speed_m_s, turn_rad_s, beams, view, noise_m, rng):
    world = cluttered(rng)
    lidar = Lidar(beams, view, noise_m=noise_m, dropout=0.02, strays=0.005, rng=rng)
    poses = along([(1, 10), (19, 10)], speed_m_s, turn_rad_s)
    assert sum(len(movers) for movers, _ in watch(world, lidar, poses, error(world, rng))) == 0


def test_a_box_that_is_put_down_is_no_mover(rng):
    world = hall(obstacles=[box := Obstacle(10, 11, 0.6, appears_within_m=2.0)])
    world.robots[0].pose, box.is_present = Pose(4, 10), False
    seen = watch(world, Lidar(noise_m=0.01), along([(4, 10), (14, 10)], 2.0), drifting(world, rng))
    assert not any(len(movers) for movers, _ in seen)
    assert box.is_present


def test_people_in_a_small_room_leave_its_walls_alone(rng):
    person = Person(0.6, 2.55, vx_m_s=1.0)
    world = World(room(4, 3), [SimulatedRobot(Pose(2, 1))], people=[person])
    seen = list(watch(world, Lidar(720, noise_m=0.01), standing((2, 1), 2.8)))
    assert all(len(movers) == 1 for movers, _ in seen[4:])
    assert np.vstack([points for _, points in seen])[:, 1].max() < 2.85


@pytest.mark.parametrize("has_legs", [False, True])
@pytest.mark.parametrize("y", [11.7, 12.8])
def test_someone_who_brushes_past_things_does_not_take_them_along(y, has_legs, rng):
    person = Person(5, y, vx_m_s=1.0, has_legs=has_legs)
    world = hall(person, boxes=[(8, 12, 9.2, 12.5)], posts=[(11, 12.1, 0.075), (12, 12.4, 0.075)])
    for movers, points in watched(world, 9, rng):
        assert len(movers) <= 1
        beside = (np.abs(points - (person.x, person.y)) < (0.35, 0.29)).all(axis=1)
        assert beside.all()


@pytest.mark.parametrize("has_legs", [False, True])
@pytest.mark.parametrize("heading", AROUND[:4])
def test_someone_who_stops_is_an_obstacle_until_they_walk_again(heading, has_legs, rng):
    person = Person(13.5, 9, has_legs=has_legs)
    speeds = [0] * 20 + [1] * 12 + [0] * 25 + [1] * 10
    counts = []
    for speed, (movers, _) in zip(speeds, watched(hall(person), 6.7, rng), strict=True):
        person.vx_m_s, person.vy_m_s = speed * math.cos(heading), speed * math.sin(heading)
        counts.append(len(movers))
    assert counts[:20] + counts[47:57] == [0] * 30
    assert counts[26:32] + counts[62:] == [1] * 11


def test_people_keep_their_own_velocities_side_by_side_and_while_one_hides_another(rng):
    pair = [Person(12, y, vy_m_s=0.0, vx_m_s=1.0) for y in (9.7, 10.3)]
    people = [*pair, Person(11.2, 8, vy_m_s=1.3)]
    for count, (movers, _) in enumerate(watched(hall(*people), 3, rng)):
        if count >= 8:
            errors = np.abs(movers[:, None, :4] - [state(person) for person in people]).max(axis=2)
            assert len(movers) == 3
            assert errors.min(axis=0).max() < 0.35


@pytest.mark.parametrize("start", [Pose(7, 12), Pose(14, 11.2, math.pi)])
@pytest.mark.parametrize(
    "footprint", ["", "[[0.6, 0.35], [-0.6, 0.35], [-0.6, -0.35], [0.6, -0.35]]"]
)
def test_a_cart_or_a_slow_robot_is_a_mover_that_covers_its_returns(start, footprint, rng):
    outline, velocity = parse_footprint(footprint), Velocity(0.8 if footprint else 0.25)
    other = SimulatedRobot(start, 0.7 if outline else 0.22, outline, velocity=velocity)
    for count, (movers, points) in enumerate(watched(hall(robots=[other]), 7, rng)):
        other.command(velocity)
        if count >= 12:
            ((x, y, vx, vy, radius_m, _),) = movers
            assert math.dist((vx, vy), (velocity.forward_m_s * math.cos(start.yaw), 0)) < 0.4
            assert np.hypot(*(points - (x, y)).T).max() < radius_m + 0.35


def test_two_sensors_one_of_them_late_make_one_track(rng):
    person = Person(12, 8, vy_m_s=1.0, has_legs=True)
    world, watcher, late = hall(person), Watcher(), None
    upright, slanted = Lidar(720, noise_m=0.01), Lidar(500, 3.0, mount=Pose(0.2, 0.1, 0.3))
    for step in range(80):
        lidar = slanted if step % 2 else upright
        scan = lidar.scan(world, world.robots[0])
        if lidar is slanted:
            late = scan
        else:
            watcher.see(scan, HERE, "upright")
            if late:
                watcher.see(late, HERE, "slanted", world.time_s)
        if step > 20:
            assert watcher.tracker.movers(world.time_s)[:, :4] == pytest.approx(
                np.array([state(person)]), abs=0.25
            )
        world.step(PERIOD_S / 2)


def test_an_upside_down_lidar_tells_a_pair_apart():
    people = [Person(13, y, vx_m_s=-1.0) for y in (9.76, 10.24)]
    world, watcher = hall(*people), Watcher()
    for scan, robot in scans(world, Lidar(720), standing(HERE, 1)):
        flipped = Scan(
            scan.ranges[::-1], scan.angles[-1], -scan.angle_increment, 0.1, 12, scan.stamp_s
        )
        watcher.see(flipped, robot)
    movers = sorted(
        watcher.tracker.movers(world.time_s)[:, :4].tolist(), key=lambda mover: mover[1]
    )
    assert np.array(movers) == pytest.approx(np.array([state(each) for each in people]), abs=0.1)


def test_a_camera_tracks_a_walker_but_not_a_low_box_that_sinks_out_of_its_view():
    watcher, sensor = Watcher(), np.array((0.1, 0, 0.9))
    for step in range(22):
        time_s, robot = step * PERIOD_S, Pose(step * PERIOD_S, 0)
        y = 0.8 * time_s - 1
        boxes = [(2.6, -0.7, 0, 3.0, -0.2, 0.2), (4.5, y - 0.2, 0, 4.8, y + 0.2, 1.7)]
        points = depth_points(boxes, robot, sensor, np.arange(-29, 29, 1.0))
        scan = scan_of_cloud(points, sensor, time_s, CloudSettings(), Settings())
        watcher.see(scan, robot)
        movers = watcher.tracker.movers(time_s)
        assert (movers[:, 0] > 4.3).all()
    assert movers[:, :4] == pytest.approx(np.array([(4.65, y, 0, 0.8)]), abs=0.2)


@pytest.mark.parametrize(
    "correction", [Pose(1.0, -2.0, 0.3), Pose(0.15, 0.1), Pose(1.5, -1.5, 0.15)]
)
def test_a_jump_of_the_pose_makes_no_movers_and_a_walker_is_followed_through_it(correction, rng):
    world, watcher = cluttered(rng), Watcher()
    world.people = [person := Person(5, 10.2, vx_m_s=1.0)]
    for step, (scan, robot) in enumerate(scans(world, Lidar(), standing(HERE, 3))):
        watcher.see(scan, correction.apply(robot) if step >= 20 else robot)
        movers = watcher.tracker.movers(world.time_s)
        assert len(movers) <= 1
    x, y, _ = correction.apply(Pose(person.x - PERIOD_S, person.y))
    velocity = math.cos(correction.yaw), math.sin(correction.yaw)
    assert movers[-1, :4] == pytest.approx((x, y, *velocity), abs=0.15)


def test_movers_are_carried_forward_then_forgotten():
    world, watcher = hall(Person(13, 9, vy_m_s=1.0)), Watcher()
    for arguments in scans(world, Lidar(), standing(HERE, 1)):
        watcher.see(*arguments)
    (now,), (later,) = watcher.tracker.movers(1.0), watcher.tracker.movers(1.5)
    assert later[:2] == pytest.approx(now[:2] + 0.5 * now[2:4])
    assert later[5] > now[5]
    assert watcher.tracker.movers(5.0).shape == (0, 6)
    watcher.tracker.clear()
    assert watcher.tracker.movers(1.0).shape == (0, 6)


def test_a_turning_robot_with_a_sweeping_lidar_tracks_only_the_walker(rng):
    world = cluttered(rng)
    robot, person = world.robots[0], Person(3, 10, vx_m_s=0.8, has_legs=True)
    robot.pose, world.people = Pose(8, 10), [person]
    lidar, localise = Lidar(720, noise_m=0.01, sweep_s=0.1, rng=rng), drifting(world, rng)
    watcher = Watcher()
    watcher.add_pose(localise(robot.pose), world.time_s)
    for step in range(40):
        robot.command(Velocity(0.3, 2.0 if step < 20 else -2.0))
        world.step(PERIOD_S)
        watcher.see(lidar.scan(world, robot), localise(robot.pose))
        if step > 8:
            movers = watcher.tracker.movers(world.time_s)
            assert movers[:, :4] == pytest.approx(np.array([state(person)]), abs=0.4)


def test_any_valid_scan_gives_finite_movers(rng):
    watcher = Watcher()
    for step in range(600):
        count = rng.choice([1, 2, 3, 50, 2000])
        ranges = np.abs(
            rng.choice([1e-9, 0.3, 2.0]) + rng.normal(0, 0.02, count).cumsum() * (step % 3)
        )
        ranges[rng.random(count) < 0.1] = rng.choice([0, np.nan, np.inf, -np.inf, -1, 1e300])
        increment = rng.choice([2e-6, -0.003, 0.02, math.pi, math.tau, 6.9])
        scan = Scan(ranges, rng.uniform(-99, 99), increment, stamp_s=step * 0.05 - step % 7 * 0.1)
        sweep = watcher.see(scan, Pose(*rng.normal(0, 0.1, 3)), "ab"[step % 2])
        assert sweep is None or not (sweep.is_moving & ~sweep.hit).any()
        assert np.isfinite(watcher.tracker.movers(scan.stamp_s)).all()


@pytest.mark.parametrize("sector", [(0.75, 5.5), (2.6, 3.7), (-0.3, 0.3)])
@pytest.mark.parametrize(("speed_m_s", "turn_rad_s"), [(2.0, 0.0), (0.7, 0.5), (1.0, 2.0)])
def test_what_slips_out_of_a_blind_sector_is_no_mover(sector, speed_m_s, turn_rad_s, rng):
    world = cluttered(rng)
    lidar = Lidar(720, noise_m=0.01, dead_sector=sector, no_return=math.nan, rng=rng)
    poses = along([(5, 10), (16, 10)], speed_m_s, turn_rad_s)
    assert sum(len(movers) for movers, _ in watch(world, lidar, poses, drifting(world, rng))) == 0


@pytest.mark.parametrize("turn_rad_s", [0.0, 1.0])
@pytest.mark.parametrize("heading", AROUND)
def test_legs_on_a_collision_course_are_known_with_nothing_behind_them(heading, turn_rad_s, rng):
    vx, vy = 1.3 * math.cos(heading), 1.3 * math.sin(heading)
    world = hall(Person(12 - 2 * vx, 10 - 2 * vy, vx_m_s=vx, vy_m_s=vy, has_legs=True))
    lidar, poses = (
        Lidar(720, range_max_m=8.0, noise_m=0.01),
        along([(10, 10), (10.55, 10)], 1.0, turn_rad_s),
    )
    *_, (movers, _) = watch(world, lidar, poses, drifting(world, rng))
    assert len(movers) == 1


def test_the_glint_that_keeps_pace_along_a_pane_of_glass_is_no_mover():
    class Glinting(Lidar):
        def scan(self, world, robot):
            scan = super().scan(world, robot)
            is_square_on = np.abs(scan.angles - math.pi / 2) < 0.15
            scan.ranges[is_square_on] = 1.5 / np.sin(scan.angles[is_square_on])
            return scan

    seen = watch(hall(), Glinting(720), along([(6, 10), (10, 10)], 0.8))
    assert not any(len(movers) for movers, _ in seen)


def test_a_cheap_lidar_tracks_most_of_a_dense_crowd(data):
    crowd = RecordedCrowd(data / "people" / "students001.txt")
    floor, robot = room(20, 20), SimulatedRobot(Pose(7, 7))
    world, pilot = World(floor, [robot], people=crowd.people(20, 12)), Pilot(None)
    lidar, is_tracked = Lidar(**LIDARS["rplidar"] | {"range_max_m": 6}), []
    while world.time_s < 12:
        pilot.step(world.time_s, robot.pose, lidar.read(world, robot))
        world.step(0.13)
        is_tracked += [
            any(Pose(each.x, each.y).distances_to(pilot.movers) < 0.5)
            for each in world.people
            if each.is_present
            and each.speed_m_s > 0.4
            and 1 < math.dist((7, 7), state(each)[:2]) < 3
        ]
    assert np.mean(is_tracked) > 0.74 and len(is_tracked) > 100
