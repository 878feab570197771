"""Starting this package's nodes as processes where there is no `ros2 run`."""

import json
import os
import sys
from collections.abc import Mapping


def node_command(module: str, parameters: Mapping[str, object], namespace: str) -> list[str]:
    """The command for astar_planner.ros plus `module`: "" is the planner, ".follower.node" the
    follower."""
    command = [sys.executable, "-m", f"astar_planner.ros{module}", "--ros-args"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # JSON is YAML
    for topic in ("tf", "tf_static"):
        command += ["-r", f"/{topic}:={topic}"]
    return [*command, "-r", f"__ns:={namespace}"]


def keep_dds_on_loopback() -> None:
    """For this process and its children, so that no real robot on the network hears them."""
    os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ.pop("CYCLONEDDS_URI", None)  # Cyclone would add its interfaces, or refuse lo
    elif "CYCLONEDDS_URI" not in os.environ:  # such a file chooses the interfaces itself
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
