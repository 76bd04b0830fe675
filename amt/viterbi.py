"""The best path through a sequence of states."""

import numpy as np


def best_path(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The state of each step that gives the highest sum of `scores[step, state]` and `transitions[from, to]`.

    Where transitions differ from step to step, `transitions[step, from, to]` are those that arrive at it.
    """
    transitions = np.broadcast_to(transitions, (*scores.shape, scores.shape[1]))
    came_from = np.zeros(scores.shape, np.min_scalar_type(scores.shape[1]))
    totals = scores[0].astype(float)
    for step in range(1, len(scores)):
        arriving = totals[:, None] + transitions[step]
        came_from[step] = arriving.argmax(axis=0)
        totals = arriving.max(axis=0) + scores[step]
    path = np.full(len(scores), totals.argmax())
    for step in range(len(scores) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return path
