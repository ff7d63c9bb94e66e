"""Expected outputs, one function per kernel.

Each takes the launch's arguments by name and returns its output buffers by name.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Values = dict[str, Any]


def _image(args: Values, name: str, dtype: type = np.int32) -> np.ndarray:
    return np.asarray(args[name], dtype).reshape(args["height"], args["width"])


def _rotate(words: np.ndarray, bits: int) -> np.ndarray:
    rotated: np.ndarray = (words << bits) | (words >> (32 - bits))
    return rotated


def jacobi2d(args: Values) -> Values:
    side = int(np.sqrt(args["u"].size))
    u, f = (args[name].astype(np.float64).reshape(side, side) for name in ("u", "f"))
    swept = u.copy()
    swept[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - args["h2"] * f[1:-1, 1:-1])
    return {"next": swept}


def heat3d(args: Values) -> Values:
    t = args["t"].astype(np.float64).reshape(args["nz"], args["ny"], args["nx"])
    padded = np.pad(t, 1, "edge")
    around = sum(np.roll(padded, step, axis)[1:-1, 1:-1, 1:-1] for axis in range(3) for step in (-1, 1))
    return {"out": t + args["alpha"] * (around - 6 * t)}


def life(args: Values) -> Values:
    cells = _image(args, "cells")
    neighbours = sliding_window_view(np.pad(cells, 1, "wrap"), (3, 3)).sum((2, 3)) - cells
    return {"next": (neighbours == 3) | ((neighbours == 2) & (cells == 1))}


def scan_blelloch(args: Values) -> Values:
    blocks = args["in"].reshape(args["block_sums"].size, -1)
    sums = blocks.cumsum(1)
    return {"out": sums - blocks, "block_sums": sums[:, -1]}


def scan_inclusive(args: Values) -> Values:
    return {"out": args["in"].reshape(-1, 256).cumsum(1, np.float64)}


def bitonic_pass(args: Values) -> Values:
    keys, index = args["keys"], np.arange(args["keys"].size)
    theirs = keys[index ^ args["distance"]]
    keep_smaller = (index & args["run"] == 0) == (index & args["distance"] == 0)
    return {"keys": np.where(keep_smaller, np.minimum(keys, theirs), np.maximum(keys, theirs))}


def bitonic_block(args: Values) -> Values:
    return {"out": np.sort(args["in"].reshape(-1, 256))}


def binary_search(args: Values) -> Values:
    return {"found": np.searchsorted(args["sorted"], args["queries"])}


def softmax(args: Values) -> Values:
    powers = np.exp(args["logits"].astype(np.float64).reshape(-1, args["cols"]))
    return {"probabilities": powers / powers.sum(1, keepdims=True)}


def layer_norm(args: Values) -> Values:
    x = args["x"].astype(np.float64).reshape(-1, args["cols"])
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + args["epsilon"])
    return {"y": normal * args["gamma"] + args["beta"]}


def dot_product(args: Values) -> Values:
    products = args["a"].astype(np.float64) * args["b"]
    return {"partial": products.reshape(-1, args["partial"].size, 128 * 4).sum((0, 2))}


def murmur3(args: Values) -> Values:
    h = np.full(args["count"], args["seed"], np.uint32)
    for word in args["keys"].reshape(-1, args["words"]).T:
        h = _rotate(h ^ _rotate(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64
    h ^= args["words"] * 4
    h = (h ^ (h >> 16)) * 0x85EBCA6B
    h = (h ^ (h >> 13)) * 0xC2B2AE35
    return {"hashes": h ^ (h >> 16)}


def sha1_block(args: Values) -> Values:
    w = list(args["blocks"].reshape(-1, 16).T)
    for t in range(16, 80):
        w.append(_rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1))
    initial = np.array([0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0], np.uint32)
    a, b, c, d, e = (np.full_like(w[0], word) for word in initial)
    for t, word in enumerate(w):
        mixed = [(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d][t // 20]
        constant = [0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6][t // 20]
        a, b, c, d, e = _rotate(a, 5) + mixed + e + constant + word, a, _rotate(b, 30), c, d
    return {"digests": np.stack([a, b, c, d, e], 1) + initial}


def rgb_to_gray(args: Values) -> Values:
    return {"gray": np.floor(args["rgb"].reshape(-1, 3) @ np.array([0.299, 0.587, 0.114]) + 0.5)}


def alpha_blend(args: Values) -> Values:
    top, bottom = (args[name].astype(np.float64).reshape(-1, 4) for name in ("front", "back"))
    blended = np.rint(bottom + (top - bottom) * top[:, 3:] / 255)
    blended[:, 3] = 255
    return {"out": blended}


def sobel(args: Values) -> Values:
    windows = sliding_window_view(_image(args, "in"), (3, 3))
    taps = np.outer([1, 2, 1], [-1, 0, 1])
    gx, gy = (np.einsum("yxij,ij->yx", windows, direction) for direction in (taps, taps.T))
    return {"out": np.pad(np.minimum(255, np.floor(np.sqrt(gx * gx + gy * gy))), 1)}


def median3x3(args: Values) -> Values:
    windows = sliding_window_view(np.pad(_image(args, "src", np.uint8), 1, "edge"), (3, 3))
    return {"dst": np.sort(windows.reshape(-1, 9))[:, 4]}


def resize_bilinear(args: Values) -> Values:
    image = args["src"].astype(np.float64).reshape(args["src_height"], args["src_width"])
    for size in (args["dst_height"], args["dst_width"]):
        position = np.linspace(0, len(image) - 1, size)
        before = np.minimum(position.astype(int), len(image) - 2)
        weight = (position - before)[:, None]
        image = (image[before] * (1 - weight) + image[before + 1] * weight).T
    return {"dst": image}


def fft_pass(args: Values) -> Values:
    p = int(args["p"])
    even, odd = args["in"].astype(np.float64).view(np.complex128).reshape(2, -1, p)
    odd = odd * np.exp(-1j * np.pi * np.arange(p) / p)
    return {"out": np.stack([even + odd, even - odd], 1).view(np.float64)}


def haversine(args: Values) -> Values:
    here, there = np.radians(args["from_latitude"]), np.radians(args["latitude"])
    north, east = np.sin((there - here) / 2), np.sin(np.radians(args["longitude"] - args["from_longitude"]) / 2)
    return {"kilometres": 2 * 6371 * np.arcsin(np.sqrt(north**2 + np.cos(here) * np.cos(there) * east**2))}


def lennard_jones(args: Values) -> Values:
    position = args["position"].reshape(-1, 3)
    force = np.zeros_like(position)
    for others in args["neighbours"].reshape(args["per_atom"], -1):
        d = position - position[others]
        r2 = (d * d).sum(1, keepdims=True)
        r2[(r2 == 0) | (r2 >= args["cutoff2"])] = np.inf
        force += 24 / r2**4 * (2 / r2**3 - 1) * d
    return {"force": force}


def gelu_half(args: Values) -> Values:
    v = args["x"].astype(np.float64).reshape(-1, args["channels"]) + args["bias"]
    return {"y": 0.5 * v * (1 + np.tanh(0.7978845608 * (v + 0.044715 * v**3)))}


def kmeans_assign(args: Values) -> Values:
    points, centroids = (
        args[name].astype(np.float64).reshape(-1, args["features"]) for name in ("points", "centroids")
    )
    return {"labels": ((centroids**2).sum(1) - 2 * points @ centroids.T).argmin(1)}


def conv_layer(args: Values) -> Values:
    image = args["input"].astype(np.float64).reshape(-1, args["height"], args["width"])
    windows = sliding_window_view(np.pad(image, [(0, 0), (1, 1), (1, 1)]), (3, 3), (1, 2))
    weights = args["weights"].reshape(-1, args["in_channels"], 3, 3)
    sums = np.tensordot(weights, windows, ((1, 2, 3), (0, 3, 4)))
    return {"output": np.maximum(sums + args["bias"][:, None, None], 0)}


def max_pool(args: Values) -> Values:
    window = args["window"]
    return {"output": args["input"].reshape(-1, window, args["width"] // window, window).max((1, 3))}
