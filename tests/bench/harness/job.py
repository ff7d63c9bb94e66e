"""Writes a launch as a kernmux job: recipe.json, profile.json, the source and .npy inputs."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from .launch import Buffer, Launch, Local, Scalar

BUFFER_TYPES = {"in": "input", "out": "output", "inout": "inout"}


class Job:
    def __init__(self, folder: Path, launch: Launch, runs: int = 1) -> None:
        """The recipe repeats the launch `runs` times in each iteration."""
        self.folder, self.launch = folder, launch
        self.recipe, self.profile = folder / "recipe.json", folder / "profile.json"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(launch.source, folder / launch.source.name)
        for buffer in launch.buffers:
            np.save(folder / f"{buffer.name}.npy", buffer.value)
        self.recipe.write_text(json.dumps(_recipe(launch, runs), indent=1))

    def use_program(self, file: Path) -> None:
        """Has the recipe name a copy of `file`, such as a precompiled form of the source."""
        shutil.copyfile(file, self.folder / file.name)
        recipe = json.loads(self.recipe.read_text())
        self.recipe.write_text(json.dumps(recipe | {"header": {"programs": [file.name]}}, indent=1))

    def write_profile(self, warmup: int, iterations: int) -> None:
        bindings = [{"name": buffer.name, "init": {"file": f"{buffer.name}.npy"}} for buffer in self.launch.buffers]
        execution = {"mode": "latency", "warmup": warmup, "iterations": iterations, "verbose": False}
        self.profile.write_text(json.dumps({"bindings": bindings, "executions": [execution]}, indent=1))


def _recipe(launch: Launch, runs: int) -> dict[str, Any]:
    buffers = [{"name": buffer.name, "type": BUFFER_TYPES[buffer.access]} for buffer in launch.buffers]
    return {
        "header": {"programs": [launch.source.name]},
        "resources": {"buffers": buffers, "kernels": [{"name": launch.kernel}]},
        "execution": {"runs": [_run(launch)] * runs},
    }


def _run(launch: Launch) -> dict[str, Any]:
    run: dict[str, Any] = {"kernel": launch.kernel, "global": launch.global_size, "constants": [], "arguments": []}
    if launch.local_size:
        run["local"] = launch.local_size
    for index, arg in enumerate(launch.args):
        match arg:
            case Scalar(value=value):
                dtype = f"{value.dtype.kind}{value.dtype.itemsize * 8}"
                run["constants"].append({"argidx": index, "type": dtype, "value": value.item()})
            case Buffer(name=name):
                run["arguments"].append({"argidx": index, "name": name})
            case Local(size=size):
                run["arguments"].append({"argidx": index, "local": size})
    return run
