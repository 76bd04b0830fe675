"""Seeded music with exact labels: styles compose parts, players turn them into sound."""

SAMPLE_RATE = 16_000
VERSION = 5
"""Part of every cache key. Raise it with any change here that alters what a seed sounds like."""
