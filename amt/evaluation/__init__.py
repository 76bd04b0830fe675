"""Tuning and scoring. Both go through inference, so the scores are those of what users get."""
