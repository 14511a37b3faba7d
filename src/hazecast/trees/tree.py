"""A binary tree as flat arrays, and the ways that cases travel through it.

Kernels take cases by column, shaped (feature, case), with NaN for an unknown value.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

LEAF = -1
TOLERANCE = 1e-6  # J48 takes numbers this close as equal, which decides its ties.

# Division needs no check for zero, and without the GIL threads can share the folds of a search.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# Parts of kernels are compiled into their callers. Those that allocate nothing count no references.
part = register_jitable(error_model="numpy", _nrt=False, forceinline=True)
allocating_part = register_jitable(error_model="numpy", _nrt=True)

Group = tuple[np.ndarray, np.ndarray]  # The rows of some cases, and their weights.


class Tree(NamedTuple):
    """Node 0 is the root. A case goes to `children[node, 0]` if its value is at most the threshold.

    Attributes
    ----------
    feature : The column that each node tests, or `LEAF`.
    counts : Shape (node, class): the weight of the training cases that reached the node.
    """

    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    counts: np.ndarray

    @property
    def leaves(self) -> int:
        """Count the leaves that the root reaches."""
        return (walk(self, 0, np.empty_like(self.feature)) + 1) // 2

    def to_text(self, features: Sequence[str], classes: Sequence[object]) -> str:
        """Print the tree as J48 does: a leaf shows its class, its cases and, after a slash, its errors."""
        lines, pending = [], [(0, -1, "")]
        while pending:
            node, depth, test = pending.pop()
            line = "|   " * depth + test
            if self.feature[node] == LEAF:
                cases, errors = (round(float(number), 2) for number in tally(self.counts[node]))
                line += f": {classes[self.counts[node].argmax()]} ({cases}{f'/{errors}' if errors else ''})"
            else:
                name, threshold = features[self.feature[node]], f"{self.threshold[node]:.12g}"
                pending.append((self.children[node, 1], depth + 1, f"{name} > {threshold}"))
                pending.append((self.children[node, 0], depth + 1, f"{name} <= {threshold}"))
            lines.append(line)
        return "\n".join(filter(None, lines))


class Cases(NamedTuple):
    """Training cases. `order[f]` sorts them by feature f, unknown values last; labels count from 0."""

    columns: np.ndarray
    order: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    classes: int

    @classmethod
    def of(cls, rows: np.ndarray, labels: np.ndarray, classes: int, weights: np.ndarray | None = None) -> "Cases":
        """Lay out a (case, feature) matrix for the kernels. This is the only sort that a tree needs."""
        columns = np.array(rows.T, dtype=float, order="C")
        weights = np.ones(len(labels)) if weights is None else weights.astype(float)
        return cls(columns, columns.argsort(axis=1).astype(np.uint32), labels.astype(np.uint32), weights, classes)

    @property
    def everyone(self) -> Group:
        return np.arange(len(self.labels), dtype=np.uint32), self.weights

    def with_features(self, kept: list[int]) -> "Cases":
        return self._replace(columns=self.columns[kept], order=self.order[kept])


@part
def tally(counts: np.ndarray) -> tuple[float, float]:
    """Return the weight at a node, and the part of it outside the commonest class."""
    total = most = 0.0
    for count in counts:
        total, most = total + count, max(most, count)
    return total, total - most


@allocating_part
def divide(values: np.ndarray, threshold: float, group: Group) -> tuple[Group, Group]:
    """Return the cases on each side of a test.

    A case whose value is unknown goes both ways, its weight shared as that of the known cases is.
    """
    rows, weights = group
    low, high = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    low_weights, high_weights = np.empty(len(rows)), np.empty(len(rows))
    lows = highs = 0
    for i in range(len(rows)):
        # Writing to both sides and advancing one leaves no branch to mispredict.
        low[lows] = high[highs] = rows[i]
        low_weights[lows] = high_weights[highs] = weights[i]
        lows += not values[rows[i]] > threshold
        highs += not values[rows[i]] <= threshold
    if lows + highs > len(rows):
        below = above = 0.0
        for i in range(len(rows)):
            below += weights[i] * (values[rows[i]] <= threshold)
            above += weights[i] * (values[rows[i]] > threshold)
        for i in range(lows):
            low_weights[i] *= below / (below + above) if np.isnan(values[low[i]]) else 1.0
        for i in range(highs):
            high_weights[i] *= above / (below + above) if np.isnan(values[high[i]]) else 1.0
    return (low[:lows], low_weights[:lows]), (high[:highs], high_weights[:highs])


@kernel
def walk(tree: Tree, top: int, nodes: np.ndarray) -> int:
    """Write the subtree's nodes into `nodes`, parents before children, and return how many there are."""
    nodes[0], done, found = top, 0, 1
    while done < found:
        if tree.feature[nodes[done]] != LEAF:
            nodes[found], nodes[found + 1] = tree.children[nodes[done], 0], tree.children[nodes[done], 1]
            found += 2
        done += 1
    return found


def compacted(tree: Tree) -> Tree:
    """Drop the nodes that the root no longer reaches."""
    nodes = np.empty(len(tree.feature), np.int64)
    kept = nodes[: walk(tree, 0, nodes)]
    renumbered = np.zeros_like(nodes)
    renumbered[kept] = np.arange(len(kept))
    feature, threshold, children, counts = (array[kept] for array in tree)
    return Tree(feature, threshold, renumbered[children * (feature != LEAF)[:, None]], counts)


def class_shares(tree: Tree, columns: np.ndarray) -> np.ndarray:
    """Return each case's class probabilities. An unknown value mixes both branches by their training weight."""
    shares = np.zeros((columns.shape[1], tree.counts.shape[1]))
    _add_shares(tree, columns, tree.counts.sum(axis=1), shares)
    return shares


@kernel
def _add_shares(tree: Tree, columns: np.ndarray, totals: np.ndarray, shares: np.ndarray) -> None:
    pending, pending_weights = np.empty(len(totals), np.int64), np.empty(len(totals))
    for row in range(len(shares)):
        pending[0], pending_weights[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, weight = pending[waiting], pending_weights[waiting]
            while tree.feature[node] != LEAF:
                value = columns[tree.feature[node], row]
                if np.isnan(value):
                    pending[waiting] = tree.children[node, 1]
                    pending_weights[waiting] = weight * totals[pending[waiting]] / totals[node]
                    weight -= pending_weights[waiting]
                    waiting += 1
                node = tree.children[node, np.uint8(value > tree.threshold[node])]
            weight /= totals[node]
            for label in range(shares.shape[1]):
                shares[row, label] += weight * tree.counts[node, label]
