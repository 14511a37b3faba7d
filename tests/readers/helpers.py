"""Looking at what was read."""

import numpy as np

from hazecast.core.observations import Flag


def series(observations, variable="pm25", station=0):
    """Return one series as a list, with None for a missing value."""
    row = station if isinstance(station, int) else observations.stations.index(station)
    return [None if np.isnan(value) else round(value, 6) for value in observations.get(variable)[row].tolist()]


def flags(observations, variable="pm25"):
    return [Flag(flag).name.lower() for flag in observations.flags[0, observations.variables.index(variable)]]


def ends(observations):
    return [edge.isoformat(timespec="minutes") for edge in observations.edges[1:]]


def notes(observations):
    return "\n".join(observations.notes)


def assert_same(left, right):
    assert (left.stations, left.variables, left.step) == (right.stations, right.variables, right.step)
    assert [edge.isoformat() for edge in left.edges] == [edge.isoformat() for edge in right.edges]
    np.testing.assert_array_equal(left.values, right.values)
