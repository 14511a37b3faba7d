"""Time and memory of whole commands, beside that of starting Python with pandas.

python benchmarks/commands.py ../shared/data
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = (
    "beijing-uci-2013-2017.zip",
    "beijing-network-2017-2018.zip",
    "london-marylebone-2019-2022.zip",
    "china-capitals-daily-2014-2019.csv.gz",
)


def measure(label: str, *arguments: object, unit_s: float | None = None) -> float:
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - began
    if status:
        sys.exit(f"{label} failed")
    print(
        f"{label:48} {wall_s:6.2f} s ({wall_s / (unit_s or wall_s):5.1f} ×)  "
        f"{usage.ru_utime + usage.ru_stime:6.1f} CPU s  {usage.ru_maxrss / 1024:5.0f} MB",
        flush=True,
    )
    return wall_s


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "beijing.model")
        commands = {
            "--help": ["--help"],
            "demo": ["demo", "--out", folder],
            **{f"forecast {name}": ["forecast", data / name, "--out", folder] for name in FILES},
            "fit": ["fit", data / FILES[0], "--out", model],
            "forecast from the saved model": ["forecast", data / FILES[0], "--model", model, "--out", folder],
        }
        unit_s = measure("import pandas", "-c", "import pandas")
        for label, arguments in commands.items():
            measure(label, "-m", "hazecast", *arguments, unit_s=unit_s)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
