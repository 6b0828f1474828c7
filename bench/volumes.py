"""`orientation3d` beside the structure-tensor package, and its memory on a large volume.

    python -m bench.volumes [megavoxels]

Memory needs Linux, and a temporary file of ten bytes for each voxel asked for.
"""

import itertools
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from structure_tensor import eig_special_3d, structure_tensor_3d

import edgefold as ef
from bench.large import measure_mapped
from bench.report import print_setting, print_table
from bench.timing import time_in_turns

TUNINGS = list(itertools.product((0.7, 1.5), (1.5, 2.5, 4)))  # of the gradient and of the window


def coordinates(side: int) -> np.ndarray:
    return np.moveaxis(np.mgrid[:side, :side, :side][::-1], 0, -1) - (side - 1) / 2


def lattice(rng: np.random.Generator, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Parallel rods, 10 voxels apart. Each scene gives voxels, and directions or NaN."""
    axis, u, v = np.linalg.qr(rng.normal(size=(3, 3)))[0].T
    phase = coordinates(side) * 2 * np.pi / 10
    return (np.cos(phase @ u) + np.cos(phase @ v)) / 4, np.broadcast_to(axis, phase.shape)


def rings(rng: np.random.Generator, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Such rods, bent round an axis to radii from 8 voxels up."""
    axis = np.linalg.qr(rng.normal(size=(3, 3)))[0][0]
    along = np.cross(axis, coordinates(side))
    radius = np.linalg.norm(along, axis=-1, keepdims=True)
    waves = np.cos(0.2 * np.pi * radius[..., 0]) + np.cos(0.2 * np.pi * coordinates(side) @ axis)
    return waves / 4, np.where(radius > 8, along / radius, np.nan)


def felt(rng: np.random.Generator, side: int, radius: float = 2) -> tuple[np.ndarray, np.ndarray]:
    """Straight fibres in all directions, which fill a tenth of the volume."""
    points = coordinates(side).astype(np.float32)
    nearest, truth = np.full(points.shape[:3], np.inf), np.zeros(points.shape)
    while np.mean(nearest < radius) < 0.1:
        axis, u, v = np.linalg.qr(rng.normal(size=(3, 3)))[0].T
        offsets = rng.uniform(-side / 2, side / 2, 2)
        distance = np.hypot(points @ u - offsets[0], points @ v - offsets[1])
        truth[distance < nearest] = axis
        nearest = np.minimum(nearest, distance)
    truth[nearest > radius] = np.nan
    return 0.5 - 0.5 * np.tanh(nearest - radius), truth


def peer(volume: np.ndarray, sigma: float = 1, rho: float = 3) -> np.ndarray:
    return np.moveaxis(eig_special_3d(structure_tensor_3d(volume, sigma, rho))[1], 0, -1)


def degrees_off(vector: np.ndarray, truth: np.ndarray) -> float:
    cosines = abs(np.sum(vector * truth, -1))[8:-8, 8:-8, 8:-8]
    return float(np.nanmean(np.degrees(np.arccos(cosines.clip(0, 1)))))


def accuracy(side: int = 64) -> list[list[str]]:
    rng, rows = np.random.default_rng(0), []
    for scene in (lattice, rings, felt):
        clean, truth = scene(rng, side)
        for noise in (0.05, 0.35):
            volume = np.float32(clean + rng.normal(0, noise, clean.shape))
            ours = degrees_off(ef.orientation3d(volume).vector, truth)
            tuned = min(degrees_off(peer(volume, *tuning), truth) for tuning in TUNINGS)
            rows.append([scene.__name__, f"{noise}", f"{ours:.2f}", f"{tuned:.2f}"])
    return rows


def speed(side: int = 128) -> list[str]:
    volume = np.uint8(200 * felt(np.random.default_rng(0), side // 2)[0])
    volume = np.pad(volume, (0, side // 2), "symmetric")
    floats = np.float32(volume)
    calls = {"ours": lambda: ef.orientation3d(volume, threads=1), "peer": lambda: peer(floats)}
    ours, theirs = (1e9 * seconds / volume.size for seconds in time_in_turns(calls, 3).values())
    return [f"{ours:.1f}", f"{theirs:.0f}", f"{ours / theirs:.3f}"]


def memory(megavoxels: float, folder: Path) -> list[str]:
    side, path = round(100 * megavoxels ** (1 / 3)), folder / "volume.npy"
    block = np.uint8(200 * felt(np.random.default_rng(0), 32)[0])
    mirrored = np.pad(np.arange(32), (0, max(side - 32, 0)), "symmetric")[:side]
    volume = np.lib.format.open_memmap(path, "w+", np.uint8, (side,) * 3)
    for z, source in enumerate(mirrored):
        volume[z] = block[source][mirrored][:, mirrored]
    del volume
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        cells = fresh.submit(measure_mapped, path, "orientation3d", {"step": 4}).result()
    return [f"{side}^3", *cells]


def main(megavoxels: float = 100) -> None:
    print_setting()
    print_table("Mean degrees off", ["scene", "noise", "edgefold", "tuned tensor"], accuracy())
    print_table("ms a megavoxel, one thread", ["edgefold", "structure-tensor", "ratio"], [speed()])
    with tempfile.TemporaryDirectory() as folder:
        rows = [memory(size, Path(folder)) for size in (megavoxels, 10 * megavoxels)]
    print_table("Memory-mapped, step=4", ["voxels", "ns a voxel", "result MB", "memory"], rows)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
