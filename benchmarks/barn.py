"""The BARN challenge's worlds (Perille et al., 2020), in our own simulator. It takes minutes.

Give world numbers as arguments to run only those.
"""

import sys
from pathlib import Path

import numpy as np
from measure import DOCS, needed_data_folder, publish, table

sys.path.insert(0, str(DOCS.parent / "test" / "support"))
import barn_worlds  # isort: skip


def run(file: Path) -> barn_worlds.Run:
    result = barn_worlds.run(file)
    if result.score < 0.5:
        print(f"{file.stem}: {result._replace(track=None)}", flush=True)
    return result


def main() -> None:
    folder, chosen = needed_data_folder() / "barn", sys.argv[1:]
    files = [folder / f"world_{number}.txt" for number in chosen] or sorted(folder.glob("*.txt"))
    runs = [run(file) for file in files]
    times_s = [each.time_s for each in runs if each.arrived]
    row = [
        len(runs),
        len(times_s),
        sum(each.collided for each in runs),
        f"{np.mean([each.score for each in runs]):.4f}",
        " / ".join(f"{time_s:.1f}" for time_s in np.percentile(times_s, [50, 95, 100])),
    ]
    header = ["Worlds", "Arrived", "Collisions", "Mean score", "Median / 95% / longest s"]
    if chosen:
        print(table(header, [row]))
    else:
        publish("benchmarks.md", "barn", table(header, [row]))
    sys.exit(any(each.collided for each in runs))


if __name__ == "__main__":
    main()
