"""From audio to notes, over any `Scorer`. Nothing here imports torch."""
