"""ROS map files, read by the rules of Jazzy's map server."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from astar_planner.common.arrays import Bytes, Mask, Occupancy
from astar_planner.errors import InputError
from astar_planner.maps.grid import FREE, MAX_CELLS, OCCUPIED, UNKNOWN, Grid, check_size

_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")
_MODES = ("trinary", "scale", "raw")
_SAVED_UNKNOWN_GREY = 205
_MAX_YAML_BYTES = 100_000


def read_ros_map(file: Path) -> Grid:
    fields = _read_fields(file)
    mode = str(fields.get("mode", "trinary")).lower()
    if mode not in _MODES:
        raise InputError(f"'mode' must be one of {', '.join(_MODES)}, not {mode!r}.")
    origin = fields["origin"]
    if not isinstance(origin, list) or len(origin) != 3:
        raise InputError("'origin' must be [x, y, yaw].")
    pose = [_number("origin", value) for value in origin]
    resolution_m = _number("resolution", fields["resolution"])
    table = _occupancy_by_grey(
        mode,
        _is_true("negate", fields["negate"]),
        _threshold("free_thresh", fields["free_thresh"]),
        _threshold("occupied_thresh", fields["occupied_thresh"]),
    )
    grey, see_through = _read_image(file.parent / fields["image"])
    occupancy = table[grey]
    if see_through is not None and mode != "raw":
        occupancy[see_through] = UNKNOWN
    return Grid(occupancy[::-1], resolution_m, pose)


def _read_fields(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _MAX_YAML_BYTES:
        raise InputError(
            f"A map's YAML file is a few lines; this is over {_MAX_YAML_BYTES:,} bytes."
        )
    try:
        # This loader leaves every value as text: 5e-2 stays a number to us, and 007 a file name.
        fields = yaml.load(file.read_bytes(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"This is not valid YAML: {error}") from None
    if missing := [key for key in _KEYS if not isinstance(fields, dict) or not fields.get(key)]:
        raise InputError(f"It lacks {', '.join(missing)}. A map file has {', '.join(_KEYS)}.")
    for key in (*_KEYS, "mode"):
        if key != "origin" and not isinstance(fields.get(key, ""), str):
            raise InputError(f"'{key}' must be a single value.")
    return fields


def _number(key: str, text: Any) -> float:
    try:
        number = float(text)
    except TypeError:
        raise InputError(f"'{key}' must hold plain numbers.") from None
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"'{key}' must be a number such as 0.05, not {text!r}.")
    return number


def _threshold(key: str, text: str) -> np.float32:
    number = _number(key, text)
    if not 0 <= number <= 1:
        raise InputError(f"'{key}' must be between 0 and 1, not {text}.")
    return np.float32(number)


def _is_true(key: str, text: str) -> bool:
    word = yaml.SafeLoader.bool_values.get(text.lower())
    return _number(key, text) != 0 if word is None else word


def _occupancy_by_grey(
    mode: str, negate: bool, free: np.float32, occupied: np.float32
) -> Occupancy:
    """The occupancy of each of the 256 greys. In float32, so that ties fall as they do in Nav2."""
    grey = np.arange(256)
    if mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    shade = grey.astype(np.float32) / np.float32(255)
    darkness = shade if negate else np.float32(1) - shade
    table = np.full(256, UNKNOWN, np.int8)
    if mode == "scale":
        between = (darkness > free) & (darkness < occupied)
        table[between] = np.floor((darkness[between] - free) / (occupied - free) * 100 + 0.5)
    table[darkness >= occupied] = OCCUPIED
    table[darkness <= free] = FREE
    # We depart from Nav2 here: with free_thresh 0.25 it turns unexplored space into floor.
    if mode == "trinary" and table[_SAVED_UNKNOWN_GREY] == FREE:
        table[_SAVED_UNKNOWN_GREY] = UNKNOWN
    return table


def _read_image(file: Path) -> tuple[Bytes, Mask | None]:
    """The image's greys, and where it is not fully opaque."""
    from PIL import Image  # 3 MB, which a node that is sent its map never needs

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is the limit
            image = Image.open(file)
        with image:
            check_size(image.height, image.width)
            image.load()  # or an old NumPy would swallow the error of a damaged file
            if image.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip
                return np.rint(np.asarray(image) / 257).clip(0, 255).astype(np.uint8), None
            if image.mode == "L" and "transparency" not in image.info:
                return np.asarray(image), None
            colour = image.convert("RGBA")
            return np.asarray(colour.convert("L")), np.asarray(colour.getchannel("A")) < 255
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"Its image {file} does not exist.") from None
    except Image.DecompressionBombError:
        raise InputError(f"Its image {file} is over the limit of {MAX_CELLS:,} cells.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"Its image {file} cannot be read: {error}.") from None
