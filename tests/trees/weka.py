"""Weka's J48 as a second opinion, where Debian's `weka` package is installed."""

import subprocess
from pathlib import Path

import numpy as np

JAR = Path("/usr/share/java/weka.jar")


def write_arff(path, rows, labels):
    """Write features x0, x1, … and a class, with "?" for an unknown value."""
    header = ["@relation cases", *(f"@attribute x{i} numeric" for i in range(rows.shape[1]))]
    header += [f"@attribute class {{{','.join(map(str, np.unique(labels)))}}}", "@data"]
    lines = (",".join(map(str, [*row, label])).replace("nan", "?") for row, label in zip(rows, labels, strict=True))
    path.write_text("\n".join([*header, *lines]))


def j48(*arguments):
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", JAR, "weka.classifiers.trees.J48", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def printed_tree(output):
    return output.split("------------------")[1].split("Number of Leaves")[0].strip()
