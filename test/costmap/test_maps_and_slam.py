"""Odd maps, changing maps, and masks."""

import math

import numpy as np
import pytest
import reference
from bench import Bench
from scenes import POINT_ROBOT, centre, cluttered, room

from astar_planner import Grid, InputError, Pilot, Planner, Settings, Status
from astar_planner.costmap.layered import Layer
from astar_planner.costmap.values import PUBLISHED_BY_COST
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import NavigatorSettings, State
from astar_planner.sim import Lidar, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop


@pytest.mark.parametrize("origin", [(-7, -3, 0), (25.9, 48.5, 3.14), (5e5, 4e6, -0.7)])
def test_a_moved_or_rotated_map_gives_the_same_route(origin):
    plain = room(6, 4, (3, 0, 3.2, 3))
    moved = Grid(plain.occupancy, 0.05, origin)
    first, second = (
        Planner(grid).plan(centre(grid, (20, 20)), centre(grid, (20, 100)))
        for grid in (plain, moved)
    )
    assert np.array_equal(first.cells, second.cells)
    assert reference.in_cells(second.poses, moved) * 0.05 == pytest.approx(
        first.poses[:, :2], abs=0.01
    )


@pytest.mark.parametrize("resolution_m", [0.05, 0.03, 0.1])
def test_a_float32_resolution_gives_the_same_costs(resolution_m):
    occupancy, settings = room(3, 3).occupancy, Settings(robot_radius_m=0.3, inflation_radius_m=0.6)
    exact, rounded = (
        Planner(Grid(occupancy, each), settings).costs
        for each in (resolution_m, np.float32(resolution_m))
    )
    assert np.array_equal(exact, rounded)


@pytest.mark.parametrize("shape", [(1, 1), (1, 70_000), (70_000, 1), (3, 5)])
def test_border_cells_of_tall_and_wide_maps_are_usable(shape):
    grid = Grid(np.zeros(shape, int))
    plan = Planner(grid, POINT_ROBOT).plan((0, 0), centre(grid, np.subtract(shape, 1)))
    assert plan.status is Status.OK and len(plan.cells) == max(shape)


@pytest.mark.parametrize("point", [(-0.01, 1), (1, -0.01), (3, 1), (1, 3), (-1e9, 1e9)])
def test_off_map_poses_never_wrap_round(point):
    planner = Planner(Grid(np.zeros((3, 3), int), 1.0), POINT_ROBOT)
    assert (
        planner.plan(point, (1, 1)).status is planner.plan((1, 1), point).status is Status.OFF_MAP
    )


@pytest.mark.parametrize("corner", [(-1, 0), (0, -1), (79, 0), (0, 2**40), (0.5, 0)])
def test_a_patch_that_overhangs_is_refused_whole(corner):
    planner = Planner(room(4, 4))
    before = planner.costs.copy()
    with pytest.raises(InputError, match="does not fit"):
        planner.update(np.full((2, 2), 100), *corner)
    assert np.array_equal(planner.costs, before) and not planner.costs.flags.writeable


def test_unknown_cells_under_the_robot_and_along_returning_beams_are_free():
    truth = room(8, 4, (4, 0, 4.2, 4))
    unknown = truth.with_occupancy(np.full_like(truth.occupancy, -1))
    bench = Bench(unknown, (2, 2), {"scan": Lidar(field_of_view=2)}, truth)
    assert bench.go(3, 2).status is Status.OK
    bench.navigator.configure(NavigatorSettings(padding_m=0))  # so that unknown does not inflate
    bench.assert_clear(bench.tick())
    assert [bench.cost_at(x, 2) for x in (1.85, 1.5, 3, 5)] == [0, 255, 0, 255]


class Slam:
    """A map of the cells that have been in the lidar's view, cropped to them."""

    def __init__(self, world, reach_m):
        self.world, self.lidar = world, Lidar(2000, range_max_m=reach_m)
        self.known = np.full_like(world.map.occupancy, -1)

    def map(self):
        pose, scan = self.world.robots[0].pose, self.lidar.scan(self.world, self.world.robots[0])
        lengths = np.minimum(scan.ranges, self.lidar.range_max_m) * np.linspace(0, 1, 120)[:, None]
        points = complex(*pose[:2]) + lengths * np.exp(1j * (scan.angles + pose.yaw))
        seen = (points.imag // 0.05).astype(int), (points.real // 0.05).astype(int)
        self.known[seen] = self.world.map.occupancy[seen]
        cells = np.argwhere(self.known >= 0)
        (top, left), (bottom, right) = cells.min(axis=0), cells.max(axis=0) + 1
        return Grid(self.known[top:bottom, left:right], 0.05, (left * 0.05, top * 0.05, 0))


@pytest.mark.parametrize(
    "goal", [(13, 1), (5, 1), (13, 7, 2)], ids=["far", "behind a wall", "corner"]
)
def test_a_goal_beyond_a_map_of_one_scan_is_approached_over_known_floor_and_reached(goal):
    world = World(room(14, 8, (4, 0, 4.2, 5), (9, 3, 9.2, 8)), [SimulatedRobot(Pose(2, 1.5))])
    slam = Slam(world, 4.0)
    loop = ClosedLoop(world, Pilot(slam.map()), lidar=Lidar(range_max_m=4.0))
    navigator = loop.pilot.navigator
    navigator.on_goal(goal)
    decision = loop.tick()
    assert decision.status is State.APPROACHING and "known floor" in decision.message
    for tick in range(2000):
        if tick % 10 == 0:
            navigator.on_map(slam.map())
        if (decision := loop.tick()).status is State.ARRIVED:
            break
        if tick % 7 == 0 and not decision.is_stop and not navigator.searches.last_plan.lead_out:
            reference.assert_clear(decision.poses, navigator.planners.usual)
    assert decision.status is State.ARRIVED and loop.robot.collisions == 0
    assert loop.robot.pose.distance_to(goal) < 0.11


def test_a_map_too_large_to_surround_is_not_laid_out_again_at_every_step(monkeypatch):
    grid = room(8, 4)
    monkeypatch.setattr("astar_planner.maps.grid.MAX_CELLS", grid.occupancy.size)
    bench = Bench(grid, (1, 2))
    planner = bench.planner
    assert bench.go(9, 2).status is State.APPROACHING
    assert bench.tick(3).status is State.APPROACHING and bench.planner is planner


def test_the_robot_waits_at_the_edge_of_known_floor_instead_of_creeping_on():
    grid = room(8, 4)
    grid.occupancy[:, 80:] = -1
    loop = ClosedLoop(World(grid, [SimulatedRobot(Pose(1, 2))]), Pilot(grid, scan_topics=""))
    decision = loop.drive_to((7, 2))
    assert decision.status is State.GAVE_UP and "end of the known floor" in decision.message
    assert 3.4 < loop.robot.pose.x < 4 - 0.22


@pytest.mark.parametrize(
    "new_map",
    [
        room(8, 4).grown(13),
        room(8, 4, resolution_m=0.04),
        Grid(np.rot90(room(8, 4).occupancy), 0.05, (8, 0, math.pi / 2)),
    ],
    ids=["size and origin", "resolution", "rotation"],
)
def test_the_goal_and_sensed_obstacles_stay_put_when_slam_changes_the_grid(new_map):
    bench = Bench(room(8, 4), (1, 2), {"scan": Lidar(field_of_view=2)})
    bench.solid((3, 1.5, 3.3, 2.5))
    bench.go(7, 2)
    bench.move_to(1, 2, math.pi)  # out of view, so it cannot simply be seen again
    bench.navigator.on_map(new_map)
    decision = bench.tick()
    assert bench.is_marked(3, 2) and np.abs(bench.marks()[:, 0] - 3).max() < 0.06
    assert tuple(decision.poses[-1, :2]) == (7, 2)
    bench.assert_clear(decision)


def test_a_resent_map_is_diffed_and_repaired_not_rebuilt():
    bench = Bench(room(8, 4), (1, 2), lidars={})
    first, costs = bench.go(7, 2), bench.planner.costmap.cells
    bench.navigator.on_map(room(8, 4))
    assert bench.tick().path_id == first.path_id and costs.revision == 0
    bench.navigator.on_map(room(8, 4, (3, 1.8, 3.3, 2.2)))
    bench.assert_clear(bench.tick())
    assert bench.planner.costmap.cells is costs and bench.navigator.searches.last_plan.repaired


def test_patches_equal_a_full_resend(rng):
    patched, resent = (Bench(room(8, 4), (1, 2), lidars={}) for _ in range(2))
    patched.go(20, 2), resent.go(20, 2)  # beyond the edge, so the costmap is larger than the map
    occupancy = room(8, 4).occupancy
    for _ in range(30):
        patch, row, col = (
            rng.choice([-1, 0, 40, 100], (5, 7)),
            rng.integers(75),
            rng.integers(60, 153),
        )
        occupancy[row : row + 5, col : col + 7] = patch
        patched.navigator.on_patch(patch, row, col)
        resent.navigator.on_map(Grid(occupancy))
        assert np.array_equal(patched.planner.costs, resent.planner.costs)


def test_a_bad_map_stops_the_robot_until_a_good_one_comes():
    bench = Bench(room(8, 4), (1, 2))
    bench.go(7, 2)
    bench.navigator.on_patch([[0]], 500, 0)
    decision = bench.tick()
    assert (
        decision.is_stop and decision.status is State.BAD_MAP and "does not fit" in decision.message
    )
    bench.navigator.on_map(room(8, 4))
    bench.assert_clear(bench.tick())


def test_graded_occupancy_blocks_from_the_threshold_up(rng):
    occupancy = cluttered(rng, 80, 80, 60, values=(-1, 10, 49, 64, 65, 87, 100))
    expected = reference.nav2_costs(occupancy, 0.05, Settings())
    assert np.array_equal(Planner(Grid(occupancy)).costs, expected)


def test_a_costmap_is_not_inflated_again_and_the_status_suggests_saying_so():
    original = Planner(room(8, 4, (4, 0, 4.2, 1.6), (4, 2.4, 4.2, 4)))
    published = Grid(PUBLISHED_BY_COST[original.costs])
    mistaken = Bench(published, (1, 2), lidars={}).go(7, 2)
    assert mistaken.is_stop and "map_is_costmap" in mistaken.message
    bench = Bench(published, (1, 2), lidars={}, map_is_costmap=True)
    assert "map_is_costmap" not in bench.go(7, 2).message and not bench.navigator.decision.is_stop
    assert np.array_equal(PUBLISHED_BY_COST[bench.planner.costs], published.occupancy)
    plain = Bench(room(8, 4), (1, 2), lidars={})
    assert "map_is_costmap" not in plain.go(7, 2).message
    plain.navigator.on_map(published)
    assert "map_is_costmap" in plain.tick().message


@pytest.mark.parametrize(
    "zone",
    [
        Grid([[100]] * 4, 0.5, (3, 1, 0)),
        Grid(np.full((200, 50), 100), 0.01, (3, 1, 0)),
        Grid([[100] * 4], 0.5, (3.5, 1, math.pi / 2)),
    ],
    ids=["coarse", "fine", "rotated"],
)
def test_a_keepout_mask_inflates_like_a_wall_and_scans_never_clear_it(zone):
    bench = Bench(room(8, 4), (1, 2))
    bench.navigator.on_mask(Layer.KEEPOUT, zone)
    bench.go(7, 2)
    bench.assert_clear(bench.tick(20))
    walled = room(8, 4, (3, 1, 3.5, 3)).occupancy
    assert np.array_equal(
        bench.planner.costs, reference.nav2_costs(walled, 0.05, bench.planner.settings)
    )
    bench.navigator.on_map(room(8, 4).grown(3))
    assert bench.cost_at(3.25, 2) == 254


def test_a_keepout_line_thinner_than_a_cell_still_blocks():
    planner = Planner(room(8, 4))
    planner.set_keepout(Grid(np.full((400, 1), 100), 0.01, (4.0, 0, 0)))
    assert planner.plan((1, 2), (7, 2)).status is Status.NO_PATH
    planner.set_keepout(None)
    assert planner.replan((1, 2)).status is Status.OK


def test_unknown_cells_under_the_ends_of_a_long_body_are_free():
    grid = room(8, 4)
    grid.occupancy[30:50, 20:32] = -1
    cart = "[[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]]"
    bench = Bench(grid, (2, 2), lidars={}, algorithm="lattice", footprint=cart)
    assert bench.go(6, 2, 0).status is Status.OK
    assert (bench.cost_at(1.45, 2.2), bench.cost_at(1.45, 2.4)) == (0, 255)
