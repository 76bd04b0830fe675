"""Who starts a run's processes inside a Slurm allocation.

Slurm's variables describe the allocation, whether or not the command uses all of it. Only where `srun` has started
several tasks are those the run's ranks. Otherwise the run starts its own processes, as on any machine.
"""

import os

import lightning
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from amt.errors import AmtError


class _Srun(SLURMEnvironment):
    """Without Lightning's checks, which judge the allocation and not the tasks, and without its requeueing."""

    def __init__(self) -> None:
        self.auto_requeue = False

    def validate_settings(self, num_devices: int, num_nodes: int) -> None:
        pass


def environment() -> ClusterEnvironment | None:
    """None leaves the choice to Lightning."""
    if not SLURMEnvironment.detect() or TorchElasticEnvironment.detect():
        return None
    return LightningEnvironment() if os.environ.get("SLURM_STEP_NUM_TASKS", "1") == "1" else _Srun()


def check(cluster: ClusterEnvironment | None, trainer: lightning.Trainer) -> None:
    """Refuse ranks that would wait for ever for others, or would each train alone in the same folder."""
    devices = trainer.num_devices
    nodes = trainer.num_nodes
    wanted = f"trainer.devices={devices} and trainer.num_nodes={nodes}"
    advice = f"srun --nodes={nodes} --ntasks={nodes * devices} --ntasks-per-node={devices}"
    if isinstance(cluster, _Srun):
        tasks = os.environ["SLURM_STEP_NUM_TASKS"]
        layout = os.environ.get("SLURM_STEP_TASKS_PER_NODE", tasks)
        if layout != (f"{devices}(x{nodes})" if nodes > 1 else str(devices)):  # Slurm's notation
            raise AmtError(f"srun started {tasks} tasks, which do not fit {wanted}; change those, or use {advice}")
    elif cluster and nodes > 1 and "NODE_RANK" not in os.environ:
        raise AmtError(f"{wanted} need a task for each device; start the command with {advice}")
