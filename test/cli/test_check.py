"""`astar-planner check`, on real bags and on those of a simulated robot with known faults."""

import json
import math
import re

import pytest
from PIL import Image

from astar_planner.cli import main
from astar_planner.follower import FollowerSettings
from astar_planner.geometry.pose import Pose
from astar_planner.ros.bringup.parameter_files import ParameterFile
from astar_planner.ros.planner.settings import PlainNodeSettings
from astar_planner.sim import LIDARS, Lidar

pytest.importorskip("rosbags")
from bag_writer import write_drive


@pytest.fixture
def check(capsys):
    def run(bag, *options):
        assert main(["check", str(bag), "--json", *map(str, options)]) == 0
        printed = capsys.readouterr()
        assert "100%" in printed.err
        return json.loads(printed.out)

    return run


def problems(report):
    return " ".join(f"{each['problem']} {each['cure']}" for each in report["problems"])


@pytest.mark.parametrize(
    ("name", "middle_s", "response_s", "top_m_s"),
    [
        ("neato.db3", (-0.25, -0.16), (0.28, 0.44), (0.19, 0.25)),
        ("pioneer.bag", (-0.12, -0.06), None, (0.45, 0.52)),
        ("turtlebot3.mcap", (-0.1, 0), (0.06, 0.16), (0.1, 0.19)),
    ],
)
def test_real_bags_as_they_were_recorded(check, data, name, middle_s, response_s, top_m_s):
    report = check(data / "recordings" / "as_recorded" / name)
    lidar, base = report["lidars"][0], report["base"]
    assert middle_s[0] <= lidar["middle_after_stamp_s"] <= middle_s[1]
    assert abs(lidar["mount_yaw_error_deg"]) < 3 and lidar["share_on_walls"] is None
    assert (
        base["response_s"] is None
        if response_s is None
        else response_s[0] <= base["response_s"] <= response_s[1]
    )
    assert top_m_s[0] <= base["top_speed_m_s"] <= top_m_s[1]
    assert ("straight ahead" in problems(report)) == (name == "neato.db3")


def test_a_sound_robot_has_no_problems_whatever_its_topics_are_called(check, tmp_path, capsys):
    bag = write_drive(tmp_path / "bag", motors={"delay_s": 0.1, "lag_s": 0.1})
    report = check(bag, "--plot", tmp_path / "check.png", "--params", tmp_path / "robot.yaml")
    (lidar,), base, (stop,) = report["lidars"], report["base"], report["stops"]
    assert report["problems"] == [] and lidar["share_on_walls"] > 0.98
    assert lidar["middle_after_stamp_s"] == pytest.approx(0, abs=0.02)
    assert (base["response_s"], base["top_speed_m_s"]) == pytest.approx((0.2, 0.4), abs=0.04)
    assert (stop["time_s"], stop["status"], stop["reason"]) == (5.0, "NO_PATH", "A $door$ is shut.")
    assert math.dist(stop["place"], (3.9, 2.8)) < 0.3
    assert Image.open(tmp_path / "check.png").width > 1000

    file = ParameterFile(tmp_path / "robot.yaml")
    planner = PlainNodeSettings(**file.values_for("", "astar_planner", PlainNodeSettings))
    follower = FollowerSettings(**file.values_for("", "path_follower", FollowerSettings))
    assert (planner.base_frame, planner.odom_frame, planner.sensors) == (
        "chassis",
        "wheel_odom",
        ["/bot/eye"],
    )
    assert follower.max_speed_m_s == pytest.approx(0.4, abs=0.04)

    (bag / "metadata.yaml").unlink()  # as when the recorder is killed
    assert main(["check", str(bag)]) == 0
    assert "No problems were found." in capsys.readouterr().out


def test_it_times_a_lidar_and_finds_its_blind_bearings(check, tmp_path):
    lidar = Lidar(**LIDARS["turtlebot3"], latency_s=0.1, dead_sector=(2, 2.6))
    report = check(write_drive(tmp_path / "bag", lidar))
    (found,) = report["lidars"]
    assert found["middle_after_stamp_s"] == pytest.approx(-0.1 - 0.113 / 2, abs=0.02)
    assert found["is_reversed"] and "earlier than its stamps" in problems(report)
    assert found["blind_bearings_deg"] == [pytest.approx([115, 149], abs=3)]
    assert found["lost_at_walls"][2]["square_on"] == pytest.approx(0.08, abs=0.06)


@pytest.mark.parametrize("degrees", [30, -90, 180])
def test_a_lidar_that_is_mounted_askew_is_measured(check, tmp_path, degrees):
    lidar = Lidar(noise_m=0.01, mount=Pose(0, 0, math.radians(degrees)))
    report = check(write_drive(tmp_path / "bag", lidar, rounds=1))
    found = report["lidars"][0]["mount_yaw_error_deg"]
    assert abs(math.remainder(found - degrees, 360)) < 0.1 * abs(degrees) + 2
    cure = "Add -?180 deg" if degrees == 180 else f"Add {found if degrees == 30 else degrees} deg"
    assert re.search(cure, problems(report))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"lidar": Lidar(dead_sector=(-0.6, 0.6), no_return=0.12)}, "straight ahead"),
        ({"motors": {"stopped_during": (0, math.inf)}}, "did not move the base"),
        ({"mirrored": True}, "upside down"),
        ({"on_map": Pose(1.5, 0.5)}, "LOST"),
        ({"lidar": Lidar(noise_m=0.01, silent_during=(103, 105))}, "fell silent for 2"),
        ({"lidar": Lidar(noise_m=0.01, frozen_during=(103, 108))}, "repeats one sweep"),
        ({"motors": {"turn_slip": 0.5}}, "0.5 times the turn"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_is_named_with_its_cure(check, tmp_path, fault, words):
    assert words in problems(check(write_drive(tmp_path / "bag", rounds=1, **fault)))


def cut_short(folder):
    (file,) = write_drive(folder, rounds=1).glob("*.db3")
    file.write_bytes(file.read_bytes()[:50_000])
    return folder


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda folder: folder, "No such file"),
        (lambda folder: folder.mkdir() or folder, "holds no bag"),
        (cut_short, "cut short"),
        (lambda folder: write_drive(folder, leave_out=["/bot/eye"], rounds=1), "no LaserScan"),
        (lambda folder: write_drive(folder, leave_out=["/tf"], rounds=1), "no odometry"),
        (
            lambda folder: write_drive(folder, leave_out=["/tf_static"], rounds=1),
            "'chassis' to the lidar's frame, 'eye'",
        ),
    ],
)
def test_a_bad_bag_gets_an_error_that_names_what_is_missing(tmp_path, capsys, make, words):
    assert main(["check", str(make(tmp_path / "bag"))]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("name", ["pioneer.bag", "turtlebot3.mcap", "neato.db3"])
def test_a_real_bag_that_is_cut_short_is_named(data, tmp_path, capsys, name):
    whole = (data / "recordings" / "as_recorded" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    assert main(["check", str(tmp_path / name)]) == 2
    assert "cut short" in capsys.readouterr().err


def test_a_folder_of_several_robots_bags_gets_a_report_for_each(tmp_path, capsys):
    for name in ("one", "two"):
        next(write_drive(tmp_path / name, rounds=1).glob("*.db3")).rename(
            tmp_path / f"{name}_0.db3"
        )
    assert main(["check", str(tmp_path), "--json"]) == 0
    reports = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [each["duration_s"] for each in reports] == [12, 12]


def test_no_output_may_overwrite_a_recording(tmp_path, capsys):
    (bag := tmp_path / "drive.mcap").write_bytes(b"precious")
    assert main(["check", str(bag), "--params", str(bag)]) == 2
    assert bag.read_bytes() == b"precious" and ".yaml" in capsys.readouterr().err
