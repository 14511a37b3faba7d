"""The continuous Morlet transform, and the smoothing that coherence needs.

References
----------
Torrence and Compo (1998), A practical guide to wavelet analysis, Bull. Amer. Meteor. Soc. 79.
Torrence and Webster (1999), Interdecadal changes in the ENSO-monsoon system, J. Climate 12.
"""

import numpy as np
from scipy import fft

OMEGA = 6
PERIOD_PER_SCALE = 4 * np.pi / (OMEGA + np.sqrt(2 + OMEGA**2))
SCALES_PER_OCTAVE = 12
SMALLEST_SCALE = 2
BOXCAR = np.array([0.5, *[1] * 12, 0.5]) / 13  # 0.6 octaves each way: the Morlet wavelet's reach in scale.


class Morlet:
    """The filters for series of one length, built once. Scales and periods count the series' own steps."""

    def __init__(self, length: int, octaves: float, precision: type[np.floating] = np.float64) -> None:
        self.length, self.padded, self.precision = length, 1 << (length - 1).bit_length(), precision
        scales = SMALLEST_SCALE * 2 ** (np.arange(round(octaves * SCALES_PER_OCTAVE) + 1) / SCALES_PER_OCTAVE)
        self.periods = PERIOD_PER_SCALE * scales
        # The longest period that the series' ends leave alone, at each time.
        self.cone = PERIOD_PER_SCALE / np.sqrt(2) * (length / 2 - np.abs(np.arange(length) - (length - 1) / 2))
        frequencies = scales[:, None] * 2 * np.pi * fft.fftfreq(self.padded)
        self._wavelets, self._gaussians = self._bell(frequencies - OMEGA), self._bell(frequencies)
        taps = enumerate(BOXCAR, start=-(len(BOXCAR) // 2))
        self._boxcar = np.sum([tap * np.eye(len(scales), k=offset) for offset, tap in taps], axis=0, dtype=precision)

    def transform(self, series: np.ndarray) -> np.ndarray:
        """Return the coefficients of the standardised series by scale and time, over the root of their scale."""
        standard = ((series - series.mean()) / series.std()).astype(self.precision)
        return fft.ifft(fft.fft(standard, self.padded) * self._wavelets, overwrite_x=True)[:, : self.length]

    def coherence(self, first: np.ndarray, second: np.ndarray, stride: int = 1) -> np.ndarray:
        """Return the squared coherence of two transforms, at every `stride`th time."""
        powers = np.empty_like(first)  # Smoothing is real, so one complex pass serves both.
        powers.real, powers.imag = np.square(np.abs(first)), np.square(np.abs(second))
        powers, cross = self._smooth(powers, stride), self._smooth(first * second.conj(), stride)
        product = np.maximum(powers.real * powers.imag, np.finfo(self.precision).tiny)
        return np.minimum(np.square(np.abs(cross)), product) / product

    def _smooth(self, values: np.ndarray, stride: int) -> np.ndarray:
        spectrum = fft.fft(values, self.padded)
        spectrum *= self._gaussians
        return self._boxcar @ fft.ifft(spectrum, overwrite_x=True)[:, : self.length : stride]

    def _bell(self, distances: np.ndarray) -> np.ndarray:
        """Return a Gaussian, cut off before its tail reaches the denormal numbers, which are slow."""
        return np.where(np.abs(distances) < 9, np.exp(-0.5 * np.square(distances)), 0).astype(self.precision)
