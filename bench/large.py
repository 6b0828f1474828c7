"""Time and memory on an image and on one ten times its size: memory-mapped, and through Dask.

    python -m bench.large [megapixels [call ...]]

It needs Linux, distributed, zarr, and temporary files of about 20 bytes for each pixel asked for.
"""

import math
import multiprocessing
import re
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import edgefold as ef

CALLS = {"detect": {}, "orientation": {"step": 16}, "denoise": {}, "smooth_along": {}}


def write_mosaic(path: Path, megapixels: float) -> None:
    """A photograph, mirrored over and over."""
    from skimage.data import camera

    side = math.isqrt(int(megapixels * 1e6))
    strip = np.pad(camera(), ((0, 512), (0, side - 512)), "symmetric")
    image = np.lib.format.open_memmap(path, "w+", np.uint8, (side, side))
    for top in range(0, side, len(strip)):
        image[top : top + len(strip)] = strip[: side - top]


def status(name: str) -> int:
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure_mapped(path: Path, function: str, options: dict) -> list[str]:
    """In a fresh process. Pages of the file do not count: the system drops them at need."""
    image = np.load(path, mmap_mode="r")
    getattr(ef, function)(image[(slice(64),) * image.ndim])
    seen, done = [status("RssAnon")], threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            seen.append(status("RssAnon"))

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = getattr(ef, function)(image, threads=2, **options)
    seconds = time.perf_counter() - start
    done.set()
    if isinstance(result, np.ndarray):
        kept = result.nbytes
    else:
        each = {"detect": 40, "orientation": 13, "orientation3d": 20}[function]
        kept = each * (len(result) if function == "detect" else result.energy.size)
    extra = max(*seen, status("RssAnon")) - seen[0] - kept
    memory = f"{extra / 1e6:.0f} MB extra, {extra / image.size:.2f} bytes/px"
    return [f"{seconds / image.size * 1e9:.1f}", f"{kept / 1e6:.0f}", memory]


def measure_cluster(path: Path) -> list[str]:
    import dask
    import dask.array as da
    import zarr
    from dask.distributed import Client

    import edgefold.dask

    image, store = np.load(path, mmap_mode="r"), str(path.with_suffix(".zarr"))
    zarr.open(store, mode="w", shape=image.shape, chunks=(2048, 2048), dtype="u1")[:] = image
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        start = time.perf_counter()
        tiles = edgefold.dask.detect_tiles(da.from_zarr(store))
        points = sum(dask.compute(*map(dask.delayed(len), tiles)))
        seconds = time.perf_counter() - start
        peak = max(client.run(status, "VmHWM").values())
    memory = f"{peak / 1e6:.0f} MB in the larger worker"
    return [f"{seconds / image.size * 1e9:.1f}", f"{40 * points / 1e6:.0f}", memory]


def main(megapixels: float = 220, *calls: str) -> None:
    from bench.report import print_setting, print_table

    print_setting()
    rows, spawn = [], multiprocessing.get_context("spawn")
    for size in (megapixels, 10 * megapixels):
        with tempfile.TemporaryDirectory() as folder:
            write_mosaic(path := Path(folder) / "image.npy", size)
            for function in calls or CALLS:
                with ProcessPoolExecutor(1, spawn) as fresh:
                    figures = fresh.submit(measure_mapped, path, function, CALLS[function]).result()
                rows.append([f"`ef.{function}`", f"{size:g}", *figures])
            if "detect" in (calls or CALLS):
                rows.append(["`detect_tiles`", f"{size:g}", *measure_cluster(path)])
    header = ["Call", "Megapixels", "ns/px", "Results, MB", "Peak memory"]
    print_table("Large images", header, sorted(rows, key=lambda row: row[0]))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]), *sys.argv[2:])
