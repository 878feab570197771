"""A bag as a stream of poses, scans, maps and commands, whatever its topics are called."""

from __future__ import annotations

import re
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from astar_planner.bags.transforms import Transforms, frame_name, from_above, planar
from astar_planner.common.reading import reading
from astar_planner.errors import InputError
from astar_planner.follower import Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.perception.scan import Scan

_SURVEYED = 3000  # messages from the start, which show the frames
_NOT_MAPS = "cost", "mask", "keepout", "terrain"


class Odometry(NamedTuple):
    stamp_s: float
    pose: Pose
    correction: Pose | None  # the odometry's frame on the map, once a localiser has said


class LidarScan(NamedTuple):
    topic: str
    scan: Scan


class BadMessage(NamedTuple):
    topic: str
    cause: str


class PlannerStatus(NamedTuple):
    message: str
    values: dict[str, str]


Event = Odometry | LidarScan | Grid | Velocity | PlannerStatus | BadMessage


@dataclass
class Topic:
    kind: str
    messages: int = 0
    # Only for those that are read.
    first_s: float | None = None
    last_s: float = 0.0
    longest_gap_s: float = 0.0

    def note(self, time_s: float) -> None:
        if self.first_s is None:
            self.first_s = self.last_s = time_s
        self.longest_gap_s, self.last_s = max(self.longest_gap_s, time_s - self.last_s), time_s


def bags_at(path: str | PathLike[str]) -> dict[str, list[Path]]:
    """The files of each bag, by its name. A folder with no metadata may hold several, or the
    parts of one whose recorder was killed."""
    with reading(path) as place:
        place.stat()
        if not place.is_dir() or (place / "metadata.yaml").exists():
            return {str(place): [place]}
        found: dict[str, list[Path]] = {}
        for file in sorted(place.iterdir()):
            if file.suffix in (".mcap", ".db3", ".bag"):
                found.setdefault(re.sub(r"_\d+(?=\.\w+$)", "", str(file)), []).append(file)
        if not found:
            raise InputError("This folder holds no bag: no metadata.yaml, .mcap, .db3 or .bag.")
        return found


@contextmanager
def opened(*files: Path) -> Iterator[Bag]:
    """A ROS 1 `.bag`, a ROS 2 bag's folder, or the `.db3` or `.mcap` files of one."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError("Reading a bag needs the rosbags library: pip install rosbags") from None
    with reading(files[0]):
        with _naming_damage():
            reader = AnyReader(list(files), default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            reader.open()
        try:
            yield Bag(reader)
        finally:
            reader.close()


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each format's reader has errors of its own
        raise InputError(
            f"It is cut short, damaged, or no bag: {str(error).rstrip('.')}. If the recorder was "
            "killed, try `ros2 bag reindex`, `mcap recover` or `rosbag reindex`."
        ) from None


class Bag:
    """Raises InputError if it lacks scans, odometry, or the transform between them."""

    def __init__(self, reader: Any) -> None:
        self._reader, self.transforms = reader, Transforms()
        self.topics: dict[str, Topic] = {}
        for each in sorted(reader.connections, key=lambda each: each.topic):
            topic = self.topics.setdefault(each.topic, Topic(each.msgtype.rpartition("/")[2]))
            topic.messages += each.msgcount
        self.lidars = dict.fromkeys(self._named("LaserScan"), "")  # each with its frame
        if not self.lidars:
            found = ", ".join(name for name in self.topics if self.topics[name].messages)
            raise InputError(f"It has no LaserScan messages. It holds: {found or 'nothing'}.")
        self.start_s, self.duration_s = reader.start_time / 1e9, reader.duration / 1e9
        self.command_topic = self._likeliest("cmd_vel", self._named("Twist", "TwistStamped"))
        grids = [n for n in self._named("OccupancyGrid") if not any(w in n for w in _NOT_MAPS)]
        self.map_topic, self.map_frame = self._likeliest("map", grids), ""
        self.odometry_topic = self.odom_frame = self.base_frame = ""
        self._find_frames()
        self.played_s = 0.0

    def events(self) -> Iterator[tuple[float, Event]]:
        """Each with the time of its arrival, on the clock of the odometry's stamps. Only maps
        come before the first odometry."""
        leads_s: deque[float] = deque(maxlen=51)
        topics = [*self.lidars, *self._named("TFMessage", "tfMessage", "DiagnosticStatus")]
        topics += [self.odometry_topic, self.map_topic, self.command_topic]
        for topic, time_s, message in self._messages(topics):
            self.topics[topic].note(time_s)
            self.played_s = time_s - self.start_s
            try:
                event = self._event(topic, message)
            except (InputError, ValueError) as error:
                event = BadMessage(topic, str(error))
            if isinstance(event, Odometry):
                leads_s.append(event.stamp_s - time_s)
            if event is not None and (leads_s or isinstance(event, Grid)):
                yield time_s + statistics.median(leads_s or [0]), event

    def _event(self, topic: str, message: Any) -> Event | None:
        if topic in self.lidars:
            return LidarScan(topic, self._scan(message))
        if topic == self.command_topic:
            twist = getattr(message, "twist", message)
            return Velocity(twist.linear.x, twist.angular.z, twist.linear.y)
        if topic == self.map_topic:
            info, self.map_frame = message.info, frame_name(message.header.frame_id)
            cells = message.data.reshape(info.height, info.width)
            return Grid(
                cells, info.resolution, planar(info.origin.position, info.origin.orientation)
            )
        if self.topics[topic].kind == "DiagnosticStatus":
            return PlannerStatus(message.message, {each.key: each.value for each in message.values})
        if self.topics[topic].kind == "Odometry":
            pose = message.pose.pose
            return self._odometry(message.header, planar(pose.position, pose.orientation))
        event = None
        for link in message.transforms:
            is_odometry = self.transforms.add(link) == (self.odom_frame, self.base_frame)
            if is_odometry and not self.odometry_topic:
                pose = planar(link.transform.translation, link.transform.rotation)
                event = self._odometry(link.header, pose)
        return event

    def _odometry(self, header: Any, pose: Pose) -> Odometry:
        on_map = self.transforms.between(self.map_frame, self.odom_frame)
        return Odometry(_seconds(header), pose, None if on_map is None else from_above(on_map))

    def _scan(self, message: Any) -> Scan:
        frame = frame_name(message.header.frame_id) or self.base_frame
        mount = self.transforms.between(self.base_frame, frame)
        if mount is None:
            raise InputError(f"There is no transform from '{self.base_frame}' to '{frame}'.")
        side = 1 if mount[2, 2] > 0 else -1  # upside down, its angles run the other way
        return Scan(
            message.ranges, side * message.angle_min, side * message.angle_increment,
            message.range_min, message.range_max, _seconds(message.header), from_above(mount),
            message.time_increment,
        )  # fmt: skip

    def _find_frames(self) -> None:
        trees = self._named("TFMessage", "tfMessage")
        for topics in ([name for name in trees if "static" in name], trees):
            for _, _, message in islice(self._messages(topics), _SURVEYED):
                for link in message.transforms:
                    self.transforms.add(link)
        firsts = {
            name: next(self._messages([name]))[2] for name in self._named("LaserScan", "Odometry")
        }
        self.lidars = {name: frame_name(firsts[name].header.frame_id) for name in self.lidars}
        by_topic = {
            name: (
                frame_name(firsts[name].header.frame_id),
                frame_name(firsts[name].child_frame_id),
            )
            for name in self._named("Odometry")
        }
        # The nodes read TF, so that comes first.
        links = [(parent, child) for child, parent in self.transforms.parents.items()]
        links = [link for link in links if link in by_topic.values() or "odom" in link[0].lower()]
        chains = {frame for lidar in self.lidars.values() for frame in self.transforms.chain(lidar)}
        if links:
            self.odom_frame, self.base_frame = max(links, key=lambda link: link[1] in chains)
        elif by_topic:
            self.odometry_topic = self._likeliest("odom", by_topic)
            self.odom_frame, self.base_frame = by_topic[self.odometry_topic]
        else:
            raise InputError(
                "It has no odometry: no Odometry messages, and no transform from a frame such as "
                "'odom'. Record /tf and /odom too."
            )
        frames = [frame or self.base_frame for frame in self.lidars.values()]
        if all(self.transforms.between(self.base_frame, frame) is None for frame in frames):
            raise InputError(
                f"It has no transform from '{self.base_frame}' to the lidar's frame, "
                f"'{frames[0]}'. Record /tf_static too."
            )

    def _named(self, *kinds: str) -> list[str]:
        return [name for name, each in self.topics.items() if each.kind in kinds and each.messages]

    def _likeliest(self, usual: str, names: Iterable[str]) -> str:
        def likeness(name: str) -> tuple[bool, bool, int]:
            return name.rpartition("/")[2] == usual, usual in name, self.topics[name].messages

        return max(names, key=likeness, default="")

    def _messages(self, topics: list[str]) -> Iterator[tuple[str, float, Any]]:
        connections = [each for each in self._reader.connections if each.topic in topics]
        with _naming_damage():
            for each, time_ns, raw in self._reader.messages(connections) if connections else ():
                yield each.topic, time_ns / 1e9, self._reader.deserialize(raw, each.msgtype)


def _seconds(header: Any) -> float:
    return float(header.stamp.sec + 1e-9 * header.stamp.nanosec)
