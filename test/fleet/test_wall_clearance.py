"""By default a fleet's robot passes wherever a single one does, and never overlaps a wall."""

import numpy as np
import pytest
from fleet_checks import least_wall_distance
from fleet_site import Site
from scenes import cluttered, room
from scipy import ndimage

from astar_planner import Grid, Planner, Settings, Status, load_map
from astar_planner.fleet import CoordinatorSettings, FleetPlanner, FleetSettings, Robot
from astar_planner.maps.grid import centres_of

# Through the hospital's two narrowest doors.
NARROW_DOORS = [((-9.3, 10.3, 3.14), (-11.8, 9.1)), ((2.6, -10.0, 3.14), (0.6, -12.6))]


@pytest.fixture(scope="module")
def hospital(data):
    return load_map(data / "maps" / "hospital" / "hospital.yaml")


def test_the_library_and_the_node_have_the_planners_default():
    assert FleetSettings().padding_m == CoordinatorSettings().padding_m == Settings().padding_m


@pytest.mark.parametrize("radius_m", [0.22, 0.32])
def test_the_fleet_enters_every_hospital_room_that_a_single_robot_does(hospital, radius_m):
    room_m = ndimage.distance_transform_edt(hospital.occupancy == 0) * hospital.resolution_m
    rooms, count = ndimage.label(room_m > 0.6)  # every door is narrower than this
    middles = ndimage.maximum_position(room_m, rooms, range(1, count + 1))
    single = Planner(hospital, Settings(robot_radius_m=radius_m))
    fleet, hall, entered = FleetPlanner(hospital, FleetSettings(robot_radius_m=radius_m)), (0, 9), 0
    for goal in hospital.to_world(centres_of(np.array(middles))).tolist():
        alone, plan = single.plan(hall, goal), fleet.plan([Robot("a", hall, goal)])
        assert plan.status is alone.status
        if plan.found:
            points, entered = plan.schedules["a"].points, entered + 1
            assert least_wall_distance(points, hospital) >= radius_m
            assert np.hypot(*np.diff(points, axis=0).T).sum() < 1.2 * alone.length_m
    assert entered >= 10


@pytest.mark.parametrize(("start", "goal"), NARROW_DOORS)
def test_a_robot_drives_through_the_hospitals_narrowest_doors(hospital, start, goal):
    assert not Planner(hospital, Settings(robot_radius_m=0.32)).plan(start, goal).found
    Site(hospital, {"a": start}, {"a": goal}, lidars="a").until_arrived()


def test_where_there_is_room_a_robot_keeps_half_the_clearance_from_walls():
    grid = room(8, 5, (2, 0, 3, 3), (5, 2, 6, 5))
    plan = FleetPlanner(grid).plan([Robot("a", (1, 1), (7, 4))])
    assert least_wall_distance(plan.schedules["a"].points, grid) >= 0.22 + 0.1 - 0.02


def test_a_narrow_door_is_not_passed_over_for_a_long_way_round():
    grid = room(6, 12, (2.9, 0, 3.6, 1.05), (2.9, 1.6, 3.6, 10))
    plan = FleetPlanner(grid, FleetSettings(spacing_m=0.8)).plan([Robot("a", (1, 3), (5, 3))])
    assert plan.schedules["a"].points[:, 1].max() < 4


@pytest.mark.parametrize(
    ("resolution_m", "radius_m"), [(1, 0.22), (1, 0.5), (0.5, 0.22), (0.25, 0.22), (0.1, 0.15)]
)
def test_no_body_overlaps_a_wall_between_any_two_places(rng, resolution_m, radius_m):
    grid = Grid(np.pad(cluttered(rng, 28, 28, 25, 2), 1, constant_values=100), resolution_m)
    planner, found = FleetPlanner(grid, FleetSettings(robot_radius_m=radius_m)), 0
    costs = planner.roadmap_for(planner.settings).planner.costs
    for start, goal in rng.uniform(1, 29, (150, 2, 2)) * resolution_m:
        # A start in a blocked cell is led out by the single planner, through other such cells.
        is_open = costs[grid.spot_at(start).cell] < 253
        if is_open and least_wall_distance(np.array([start, start]), grid) >= radius_m:
            plan = planner.plan([Robot("a", start, goal)])
            if plan.found and len(points := plan.schedules["a"].points) > 1:
                found += 1
                assert least_wall_distance(points, grid) >= radius_m - 1e-3
    assert found > 20


@pytest.mark.parametrize(("radius_m", "status"), [(0.5, Status.OK), (0.51, Status.NO_PATH)])
def test_a_corridor_one_cell_wide_is_open_to_a_body_that_fits_in_it(radius_m, status):
    grid = room(13, 5, (5, 0, 8, 2), (5, 3, 8, 5), resolution_m=1)
    plan = FleetPlanner(grid).plan([Robot("a", (2.5, 2.5), (10.5, 2.5), radius_m)])
    assert plan.status is status
