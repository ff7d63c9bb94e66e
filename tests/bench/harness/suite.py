"""Reads a suite folder: suite.json, references.py and the kernel sources."""

import json
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .check import Tolerance
from .errors import CannotRace
from .launch import Argument, Buffer, Launch, Local, Scalar, Values
from .process import BENCH

SUITES = BENCH / "suites"


@dataclass(frozen=True)
class Work:
    """The least that one launch has to move and compute."""

    bytes: int
    operations: int
    type: str


@dataclass(frozen=True)
class Case:
    launch: Launch
    tolerance: Tolerance
    reference: Callable[[Values], Values]
    work: Work | None

    def expected(self, launches: int = 1) -> Values:
        """The output buffers after that many launches in a row."""
        values = self.launch.values
        outputs = self.reference(values)
        for _ in range(launches - 1):
            values |= {name: np.ravel(data).astype(values[name].dtype) for name, data in outputs.items()}
            outputs = self.reference(values)
        return outputs


class Suite:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or one of ours."""
        self.folder = folder = SUITES / name if (SUITES / name).is_dir() else Path(name).absolute()
        try:
            launches = json.loads((folder / "suite.json").read_text())["launches"]
            self._entries = {entry["kernel"]: entry for entry in launches}
            sources = {name: (folder / entry["file"]).parent for name, entry in self._entries.items()}
            functions = {beside: runpy.run_path(str(beside / "references.py")) for beside in set(sources.values())}
            self._references = {name: functions[beside][name] for name, beside in sources.items()}
        except (OSError, ValueError, KeyError) as error:
            raise CannotRace(f"{folder} is not a usable suite: {type(error).__name__}: {error}") from error

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def case(self, name: str) -> Case:
        entry = self._entries[name]
        args = [_argument(arg, index) for index, arg in enumerate(entry["args"])]
        local_size = tuple(entry["local_size"]) if "local_size" in entry else None
        launch = Launch(name, self.folder / entry["file"], tuple(entry["global_size"]), local_size, args)
        work = Work(**entry["work"]) if "work" in entry else None
        return Case(launch, Tolerance(**entry["tolerance"]), self._references[name], work)


def _argument(arg: dict[str, Any], index: int) -> Argument:
    match arg["kind"]:
        case "scalar":
            return Scalar(arg["name"], np.dtype(arg["type"]).type(arg["value"]))
        case "buffer":
            return Buffer(arg["name"], _fill(arg["fill"], np.dtype(arg["dtype"]), arg["count"], index), arg["access"])
        case "local":
            return Local(arg["name"], arg["bytes"])
    raise CannotRace(f"argument {arg['name']} has the unknown kind {arg['kind']!r}")


def _fill(fill: dict[str, Any], dtype: np.dtype, count: int, index: int) -> np.ndarray:
    if fill["kind"] == "zero":
        return np.zeros(count, dtype)
    data = fill["low"] + _unit_random(count, index) * (fill["high"] - fill["low"])
    if dtype.kind != "f":
        data = np.floor(data)
    if fill["kind"] == "prefix_sum":
        data = np.concatenate([[0], np.cumsum(data[:-1])])
    return data.astype(dtype)


def _unit_random(count: int, index: int) -> np.ndarray:
    """Numbers in [0, 1) from a hash of the element and the argument, so they never depend on numpy's version."""
    h = np.arange(count, dtype=np.uint32) + np.uint32(0x9E3779B9 * (index + 1) & 0xFFFFFFFF)
    h ^= h >> 16
    h *= np.uint32(0x85EBCA6B)
    h ^= h >> 13
    h *= np.uint32(0xC2B2AE35)
    h ^= h >> 16
    return (h >> 8) / float(1 << 24)
