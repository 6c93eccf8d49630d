"""One quantity over the design space, as a scikit-learn Gaussian process."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.optimize import minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Kernel, Matern

_FITTED = 512  # designs that a process is fitted to, at a cost that goes with their cube
_TUNED = 128  # and that choose its kernel
_STEPS = 25


def _most_telling(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` of `count` rows: two thirds from the top, and the rest from anywhere."""
    top = min(count, 2 * most // 3)
    return np.concatenate([np.arange(top), top + rng.permutation(count - top)[: most - top]])


def _tuned(
    features: np.ndarray, values: np.ndarray, roughness: float, slopes: np.ndarray
) -> tuple[Kernel, float]:
    """The most probable kernel and residual variance, under log-normal priors.

    The kernel is a constant, a linear trend and a Matern 3/2 with a length for each feature.
    scikit-learn's own optimiser takes no priors, which a few dozen designs need. The features
    come multiplied by `slopes`, which only the trend is meant to feel.
    """
    count, width = features.shape
    squares = np.square(features.T[:, :, None] - features.T[:, None, :]).reshape(width, -1)
    squares /= np.square(slopes)[:, None]
    plain = np.array([(features @ features.T).ravel(), np.eye(count).ravel()])
    # Logarithms of each feature's 1 / length^2, then of the Matern, linear and residual variances.
    # Lengths grow with the number of features, so that two designs are as alike in any space.
    centre = np.array([*[np.log(5 / max(width, 5))] * width, 0, -1, np.log(roughness)])
    spread = np.array([*[1.5] * width, 1, 1.5, 1.5])

    def surprise(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """The negated log posterior and its gradient (Rasmussen and Williams, 5.8 and 5.9)."""
        scales = np.exp(logs)
        distance = np.sqrt(3 * scales[:width] @ squares)
        decay = np.exp(-distance)
        matern = (1 + distance) * decay
        covariance = 1 + scales[width] * matern + scales[width + 1 :] @ plain
        factor = np.linalg.cholesky(covariance.reshape(count, count))
        root = lapack.dtrtri(factor, lower=True)[0]
        inverse = root.T @ root
        weights = inverse @ values
        slope = (inverse - np.outer(weights, weights)).ravel() / 2
        by_length = -1.5 * scales[width] * (squares @ (slope * decay))
        gradient = np.concatenate([by_length, [slope @ matern], plain @ slope]) * scales
        unusual = (logs - centre) / spread
        value = (values @ weights + unusual @ unusual) / 2 + np.log(factor.diagonal()).sum()
        return value, gradient + unusual / spread

    bounds = [(-12, 7)] * len(centre)
    options = {"maxfun": _STEPS, "ftol": 1e-4}
    found = minimize(surprise, centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    *steepness, matern, linear, residual = np.exp(found.x)
    kernel = (
        ConstantKernel(1.0)
        + ConstantKernel(linear) * DotProduct(0.0, "fixed")
        + ConstantKernel(matern) * Matern(slopes * np.power(steepness, -0.5), nu=1.5)
    )
    return kernel, residual


@dataclass
class Forecast:
    """A normal distribution for each of some designs. Private fields are in standard units."""

    mean: np.ndarray
    _scale: float
    _kernel: Kernel
    _residual: float
    _features: np.ndarray
    _explained: np.ndarray  # its product with itself is the covariance that results account for
    _variance: np.ndarray

    @property
    def deviation(self) -> np.ndarray:
        """The residual counts: it is no noise, but a design's own, and it may be good luck."""
        return np.asarray(self._scale * np.sqrt(np.maximum(self._variance, 0) + self._residual))

    def plus(self, known: np.ndarray) -> "Forecast":
        return replace(self, mean=self.mean + known)

    def expect(self, row: int) -> None:
        """This design is going to be evaluated, so those like it have less left to tell."""
        shared = self._kernel(self._features[[row]], self._features)[0]
        shared -= self._explained[:, row] @ self._explained
        shared /= np.sqrt(max(shared[row], 0) + self._residual)
        self._explained = np.vstack([self._explained, shared])
        self._variance = self._variance - shared**2


class Process:
    """The rows that matter most come first.

    `roughness` is the share of the variance that no smooth function is expected to explain.
    `scale` is the values' standard deviation, where they are too few to tell it, and `slopes`
    says how much steeper than usual the trend in each feature may be.
    """

    def __init__(
        self,
        features: np.ndarray,
        values: np.ndarray,
        rng: np.random.Generator,
        *,
        roughness: float = 0.007,
        scale: float | None = None,
        slopes: np.ndarray | None = None,
    ) -> None:
        self._centre, self._scale = values.mean(), scale or values.std() or 1.0
        self._slopes = np.ones(features.shape[1]) if slopes is None else slopes
        features = features * self._slopes
        values = (values - self._centre) / self._scale
        rows = _most_telling(len(values), _TUNED, rng)
        kernel, residual = _tuned(features[rows], values[rows], roughness, self._slopes)
        rows = _most_telling(len(values), _FITTED, rng)
        self._regressor = GaussianProcessRegressor(kernel, alpha=residual, optimizer=None)
        self._regressor.fit(features[rows], values[rows])

    def forecast(self, features: np.ndarray) -> Forecast:
        fitted, features = self._regressor, features * self._slopes
        shared = fitted.kernel_(features, fitted.X_train_)
        explained = solve_triangular(fitted.L_, shared.T, lower=True, check_finite=False)
        variance = fitted.kernel_.diag(features) - np.einsum("ij,ij->j", explained, explained)
        mean = self._centre + self._scale * (shared @ fitted.alpha_)
        return Forecast(
            mean, self._scale, fitted.kernel_, fitted.alpha, features, explained, variance
        )
