def test_the_fleet_demo_brings_four_robots_through_one_door(rig, launch):
    launch("fleet.launch.py", rviz="false", namespace=rig.namespace)
    simulator = rig.statuses("simulator")
    robots = [rig.statuses(f"robot{number}/astar_planner") for number in range(1, 5)]
    for robot in robots:
        robot.expect("ARRIVED", within_s=120)
    assert simulator.values["collisions"] == "0"
    assert any("WAITING" in robot.names() for robot in robots)
