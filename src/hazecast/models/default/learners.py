"""Three unlike learners. Each takes standardised features with no gaps, and is stored as plain data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import lightgbm
import numpy as np

HUBER = 0.3  # In standard deviations of the target. Beyond it an error counts linearly, so the fit is near the median.


@dataclass(frozen=True)
class Trees:
    """LightGBM, in its own text format."""

    text: str

    @classmethod
    def fit(cls, inputs: np.ndarray, target: np.ndarray, seed: int, rounds: int) -> "Trees":
        settings = {
            "objective": "huber",
            "alpha": 2 * HUBER,
            "learning_rate": 14 / rounds,
            "num_leaves": 24,
            "min_data_in_leaf": min(100, max(len(target) // 30, 5)),
            "feature_fraction": 0.25,
            "extra_trees": True,
            "lambda_l2": 10,
            "max_bin": 31,
            "bin_construct_sample_cnt": 4000,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,  # Pollutants are fitted side by side instead, which gives the same trees on any machine.
            "seed": seed,
            "verbose": -1,
        }
        return cls(
            lightgbm.train(settings, lightgbm.Dataset(inputs, target, params=settings), rounds).model_to_string()
        )

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.text)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return np.asarray(self._booster.predict(inputs, num_threads=1), np.float32)


@dataclass(frozen=True)
class Ridge:
    """A linear model whose weights change with the lead: each feature also enters times `fading`."""

    weights: np.ndarray

    @classmethod
    def fit(cls, inputs: np.ndarray, fading: np.ndarray, target: np.ndarray, penalty: float) -> "Ridge":
        plain = np.c_[inputs, np.ones(len(inputs), np.float32)]
        both = np.hstack([plain, plain * fading[:, None]])
        gram = (both.T @ both).astype(float) / len(both) + penalty * np.eye(both.shape[1])
        return cls(np.linalg.solve(gram, both.T @ target / len(both)).reshape(2, -1).T.astype(np.float32))

    def predict(self, inputs: np.ndarray, fading: np.ndarray) -> np.ndarray:
        steady, fades = (inputs @ self.weights[:-1] + self.weights[-1]).T
        return np.asarray(steady + fades * fading)


@dataclass(frozen=True)
class Training:
    """How a `Net` is trained: Adam with decoupled weight decay, on inputs blurred by noise."""

    hidden: tuple[int, ...]
    steps: int
    decay: float
    noise: float
    rate: float = 3e-3
    batch: int = 256


@dataclass(frozen=True)
class Net:
    """A small ReLU network. scikit-learn's has neither the Huber and pinball losses nor input noise."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    @classmethod
    def fit_centre(cls, inputs: np.ndarray, target: np.ndarray, training: Training, seed: int) -> "Net":
        return cls._fit(inputs, target, np.zeros(1), lambda miss: miss.clip(-HUBER, HUBER), training, seed)

    @classmethod
    def fit_quantiles(
        cls, inputs: np.ndarray, target: np.ndarray, levels: np.ndarray, training: Training, seed: int
    ) -> "Net":
        below = levels.astype(np.float32)
        return cls._fit(inputs, target, np.quantile(target, levels), lambda miss: (miss > 0) - below, training, seed)

    @classmethod
    def _fit(
        cls,
        inputs: np.ndarray,
        target: np.ndarray,
        start: np.ndarray,
        slope: Callable[[np.ndarray], np.ndarray],
        training: Training,
        seed: int,
    ) -> "Net":
        """Train from the constant output `start`. `slope` is the loss's derivative at prediction less target."""
        rng, batch = np.random.default_rng(seed), training.batch
        sizes = [inputs.shape[1], *training.hidden, len(start)]
        shapes = list(pairwise(sizes))
        weights = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
        weights[-1] *= 0.1
        biases = [*(np.zeros(size, np.float32) for size in training.hidden), start.astype(np.float32)]
        net, parameters = cls(tuple(weights), tuple(biases)), weights + biases
        means, squares = ([np.zeros_like(array) for array in parameters] for _ in range(2))
        noise = training.noise * rng.standard_normal((16 * batch, sizes[0]), np.float32)
        for step in range(training.steps):
            rows, offset = rng.integers(len(inputs), size=batch), rng.integers(15 * batch)
            layers = net._layers(inputs[rows] + noise[offset : offset + batch])
            gradients = net._gradients(layers, slope(layers[-1] - target[rows, None]))
            rate = training.rate * min((step + 1) / 50, 1) * (1 - step / training.steps)
            for array in weights:
                array *= 1 - rate * training.decay
            for array, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
                gradient += 1e-12  # Keeps a dead unit's moments from becoming denormal, which is very slow.
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                array -= rate * mean / (np.sqrt(square) + 1e-5)
        return net

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return self._layers(inputs)[-1]

    def _layers(self, inputs: np.ndarray) -> list[np.ndarray]:
        layers = [inputs]
        for weights, bias in zip(self.weights[:-1], self.biases, strict=False):
            layers.append(np.maximum(layers[-1] @ weights + bias, 0))
        return [*layers, layers[-1] @ self.weights[-1] + self.biases[-1]]

    def _gradients(self, layers: list[np.ndarray], slope: np.ndarray) -> list[np.ndarray]:
        """Return the gradients of the weights, then of the biases."""
        slopes = [slope]
        for layer, weights in zip(layers[-2:0:-1], self.weights[:0:-1], strict=True):
            slopes.insert(0, (slopes[0] @ weights.T) * (layer > 0))
        return [layer.T @ slope for layer, slope in zip(layers, slopes, strict=False)] + [s.sum(axis=0) for s in slopes]
