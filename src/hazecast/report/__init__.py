"""Offline pages that draw results. Nothing here computes a score."""
