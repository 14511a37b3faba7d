"""RReliefF beside skrebate, coherence surrogates beside pycwt, and how often each swarm finds an optimum.

    python benchmarks/hybrid_parts.py ../shared/reference [relief] [coherence] [swarms]

The first two need skrebate and pycwt in the environment. Each timing has a fresh process, for its peak memory.
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from hazecast.search import Bat, Box, Dragonfly, GreyWolf
from hazecast.selection import rrelieff, search_threshold
from hazecast.wavelets import red_noise, red_noise_level

SURROGATES, MEMORIES, DAYS, OCTAVES = 300, (0.538, 0.557), 1461, 8
OPTIMUM = np.array([1.3, -0.7])
FUNCTIONS = {
    "sphere": lambda x: x @ x,
    "rosenbrock": lambda x: 100 * (x[1] + 1 - (x[0] + 1) ** 2) ** 2 + x[0] ** 2,
    "rastrigin": lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(),
    "ackley": lambda x: 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(x @ x / 2)) - np.exp(np.cos(2 * np.pi * x).mean()),
}


def skrebate_weights(features, target):
    from skrebate import ReliefF

    return ReliefF(n_neighbors=10).fit(features, target).feature_importances_


def pycwt_calls():
    import pycwt

    rng = np.random.default_rng(0)
    for _ in range(SURROGATES):
        pycwt.wct(*(red_noise(memory, DAYS, rng) for memory in MEMORIES), 1, 1 / 12, 2, 12 * OCTAVES, sig=False)


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.perf_counter() - wall, time.process_time() - cpu, peak_mb, result


def race(ours, theirs):
    runs = []
    for function, *arguments in (ours, theirs):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            runs.append(pool.apply(timed, (function, *arguments)))
        print("{}: {:.2f} s wall, {:.2f} s CPU, peak {:.0f} MB".format(function.__name__, *runs[-1]), flush=True)
    print(f"{runs[1][0] / runs[0][0]:.1f} times as fast by the clock, and {runs[1][1] / runs[0][1]:.1f} in CPU time")
    return runs[0][3]


def relief(reference):
    table = pd.read_csv(reference / "dongsi_levels.csv")
    rows = table[["pm25", "pm10", "so2", "no2", "o3", "co"]].to_numpy(float), table["aqi"].to_numpy(float)
    race((rrelieff, *rows), (skrebate_weights, *rows))


def coherence(reference):
    level = race((red_noise_level, MEMORIES, DAYS, OCTAVES, SURROGATES), (pycwt_calls,))
    table = pd.read_csv(reference / "wtc_pm25_sig95.csv").assign(ours=pd.Series(level))
    print(table.groupby(pd.cut(table["period"], [0, 32, 128, np.inf]))[["sig95", "ours"]].mean().round(3))


def swarms(_):
    for swarm in (Bat(), GreyWolf(), Dragonfly()):
        found = {}
        for name, function in FUNCTIONS.items():
            flights = (
                swarm.minimise(lambda x, f=function: f(x - OPTIMUM), Box([-5, -5], [5, 5]), s) for s in range(50)
            )
            found[name] = np.mean([np.abs(flight.best - OPTIMUM).max() < 0.05 for flight in flights])
        found["threshold"] = np.mean([finds_threshold(swarm, seed) for seed in range(200)])
        print(type(swarm).__name__, ", ".join(f"{name} {share:.0%}" for name, share in found.items()))


def finds_threshold(swarm, seed):
    """Eight weights, and a random cost for each of their eight subsets."""
    weights, costs = np.random.default_rng(seed).random((2, 8))
    return search_threshold(weights, lambda subset: costs[len(subset) - 1], swarm, seed).cost == costs.min()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (relief, coherence, swarms)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
