"""Wavelet coherence, with significance against red noise."""

from hazecast.wavelets.coherence import Coherence, red_noise, red_noise_level, wavelet_coherence

__all__ = ["Coherence", "red_noise", "red_noise_level", "wavelet_coherence"]
