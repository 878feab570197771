"""Map files, as the map server reads them and as people save them."""

import numpy as np
import pytest
import yaml
from PIL import Image

from astar_planner import InputError, load_map

GREYS = np.array([[0, 254, 205], [255, 128, 60]], np.uint8)
TRINARY = [[0, -1, 100], [100, 0, -1]]  # the image's top row is the last
FIELDS = {
    "image": "map.pgm",
    "resolution": "0.05",
    "origin": "[-1.5, 2, 0.5]",
    "negate": "0",
    "occupied_thresh": "0.65",
    "free_thresh": "0.196",
}


@pytest.fixture
def write(tmp_path):
    Image.fromarray(GREYS).save(tmp_path / "map.pgm")

    def write(encoding="utf-8", newline="\n", **changes):
        fields = {key: value for key, value in {**FIELDS, **changes}.items() if value is not None}
        text = "".join(f"{key}: {value}{newline}" for key, value in fields.items())
        (tmp_path / "map.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "map.yaml"

    return write


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"newline": "\r\n"},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"resolution": "5e-2"},
        {"negate": "false", "mode": "Trinary"},
        {"free_thresh": "0.25"},  # the saver's grey stays unknown
        {"origin": "\n  - -1.5\n  - 2\n  - 0.5  # radians"},
    ],
    ids=str,
)
def test_yaml_as_people_save_it_gives_the_same_map(write, form):
    grid = load_map(write(**form))
    assert (grid.occupancy.tolist(), grid.resolution_m, grid.origin) == (
        TRINARY,
        0.05,
        (-1.5, 2, 0.5),
    )


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.png", "L"),
        ("a.png", "RGB"),
        ("a.png", "RGBA"),
        ("a.png", "LA"),
        ("a.gif", "P"),
        ("a.bmp", "L"),
    ],
)
def test_every_image_format_gives_the_same_map(write, tmp_path, name, mode):
    Image.fromarray(GREYS).convert(mode).save(tmp_path / name)
    assert load_map(write(image=name)).occupancy.tolist() == TRINARY


@pytest.mark.parametrize("scale", [1, 257])
def test_ascii_pgm_of_8_or_16_bits(write, tmp_path, scale):
    values = " ".join(str(int(grey) * scale) for grey in GREYS.flat)
    (tmp_path / "map.pgm").write_text(f"P2\r\n# by hand\r\n3 2\r\n{255 * scale}\r\n{values}\r\n")
    assert load_map(write()).occupancy.tolist() == TRINARY


@pytest.mark.parametrize("pixels", [b"P5 3 1 15 \x0f\x08\x00", b"P2 3 1 15 15 8 0\n"])
def test_a_pgm_is_white_at_its_own_greatest_value(write, tmp_path, pixels):
    (tmp_path / "map.pgm").write_bytes(pixels)
    assert load_map(write()).occupancy.tolist() == [[0, -1, 100]]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({"negate": "1"}, [[100, -1, -1], [0, 100, 100]]),
        ({"mode": "scale"}, [[0, 67, 100], [100, 0, 0]]),
        ({"mode": "scale", "free_thresh": "0.25"}, [[0, 62, 100], [100, 0, 0]]),
        ({"mode": "raw", "negate": "true"}, [[-1, -1, 60], [0, -1, -1]]),
        ({"occupied_thresh": "1", "free_thresh": "0"}, [[0, -1, -1], [100, -1, -1]]),  # inclusive
    ],
    ids=str,
)
def test_negate_and_the_modes(write, form, expected):
    assert load_map(write(**form)).occupancy.tolist() == expected


def test_a_pixel_that_is_not_opaque_is_unknown(write, tmp_path):
    Image.fromarray(np.array([[[0, 0, 0, 254], [0, 0, 0, 255]]], np.uint8)).save(tmp_path / "a.png")
    assert load_map(write(image="a.png")).occupancy.tolist() == [[-1, 100]]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"image": "gone.pgm"}, "gone.pgm does not exist"),
        ({"image": "map.yaml"}, "cannot be read"),
        ({"resolution": None}, "lacks resolution"),
        ({"resolution": "0,05"}, "'resolution' must be a number"),
        ({"resolution": "-1"}, "resolution must be"),
        ({"origin": "[0, 0]"}, "x, y, yaw"),
        ({"mode": "binary"}, "trinary, scale, raw"),
        ({"occupied_thresh": "65"}, "between 0 and 1"),
        ({"origin": "[0, 0"}, "not valid YAML"),
    ],
    ids=str,
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(write, form, cause):
    with pytest.raises(InputError, match=rf"(?s)map\.yaml: .*{cause}"):
        load_map(write(**form))


@pytest.mark.parametrize("side", [10_001, 100_000])
def test_a_map_past_the_limit_is_refused_from_its_header_alone(write, tmp_path, side):
    (tmp_path / "map.pgm").write_text(f"P5 {side} {side} 255\n")
    (tmp_path / "a.map").write_text(f"type octile\nheight {side}\nwidth {side}\nmap\n")
    for file in (write(), tmp_path / "a.map"):
        with pytest.raises(InputError, match="limit of 100,000,000"):
            load_map(file)


def test_a_moving_ai_map_has_metre_cells_and_its_first_line_is_row_0(tmp_path):
    text = "\ufefftype octile\r\nheight 2\r\nwidth 3\r\nmap\r\n.@T\r\nGSW\r\n\r\n"
    (tmp_path / "a.map").write_bytes(text.encode())
    grid = load_map(tmp_path / "a.map")
    assert (grid.occupancy.tolist(), grid.resolution_m) == ([[0, 100, 100], [0, 0, 100]], 1)


def test_every_public_map_loads_by_the_map_servers_rules(data):
    files = sorted(data.glob("maps/*/*.yaml"))
    assert len(files) >= 14
    for file in files:
        fields = yaml.safe_load(file.read_text())
        grey = np.asarray(Image.open(file.parent / fields["image"]).convert("RGB"))[::-1].mean(
            axis=2
        )
        darkness = grey / 255 if fields["negate"] else 1 - grey / 255
        is_free = (darkness <= fields["free_thresh"]) & (grey != 205)
        expected = np.select([is_free, darkness >= fields["occupied_thresh"]], [0, 100], -1)
        grid = load_map(file)
        assert np.array_equal(grid.occupancy, expected), file
        assert (grid.resolution_m, list(grid.origin)) == (fields["resolution"], fields["origin"])
