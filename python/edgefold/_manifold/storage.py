"""The manifold file, which docs/manifolds.md specifies.

Every version must stay readable. A change of layout or meaning takes a new version and a new
reader beside the old ones.
"""

import json
import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from edgefold._io.writing import replacing
from edgefold._manifold.data import ManifoldData
from edgefold._run.patches import as_window

FORMAT, VERSION = "edgefold manifold", 2
MOST_BYTES = 2**31  # unpacked; a small archive could otherwise fill the memory

_DATA = Path(__file__).parents[1] / "data"
SHIPPED = {
    "ridges": _DATA / "ridge_manifold.npz",
    "edges": _DATA / "edge_manifold.npz",
    "denoise": _DATA / "denoise_manifold.npz",
}

_DETECTOR_ARRAYS = (
    "real_filters",
    "first_layer",
    "second_layer",
    "last_layer",
    "clean_filters",
    "clean_charts",
    "clean_constants",
    "clean_lookup",
    "clean_bounds",
)
_ARRAYS = ("centres", "axes", "scales", "charts", "periods", "starts")
_OPTIONAL_ARRAYS = ("norms", "bounds")
_HEADER = {"normalize": bool, "lookup": str, "names": list, "has_window": bool, "options": dict}


def write(path: str | os.PathLike[str], data: ManifoldData) -> None:
    """In version 1 if that can hold it, so that earlier releases read it too."""
    if data.detector is not None:
        write_detector(path, data.detector)
        return
    header = {
        "format": FORMAT,
        "version": 1,
        "normalize": data.normalize,
        "lookup": data.lookup,
        "names": data.names,
        "has_window": data.window is not None,
        "options": data.options,
    }
    arrays = {"header": np.array(json.dumps(header)), **{n: getattr(data, n) for n in _ARRAYS}}
    for name in "window", *_OPTIONAL_ARRAYS:
        if (array := getattr(data, name)) is not None:
            arrays[name] = array
    # An array's own header takes less than 1 kB.
    _check_size(sum(array.nbytes + 1024 for array in arrays.values()))

    with replacing(path) as file:
        np.savez(file, **arrays)


def write_detector(path: str | os.PathLike[str], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Version 2, from the detector's arrays by name."""
    header = np.array(json.dumps({"format": FORMAT, "version": 2}))
    # The C++ library embeds row-major arrays only.
    rows = {name: np.ascontiguousarray(arrays[name]) for name in _DETECTOR_ARRAYS}
    with replacing(path) as file:
        np.savez_compressed(file, allow_pickle=False, header=header, **rows)


def read(path: str | os.PathLike[str]) -> ManifoldData:
    """The file's contents. ``to_core`` checks that they agree with each other."""
    with open(path, "rb") as file, _open_archive(file) as archive:
        header = _read_header(archive)
        if header["version"] > VERSION:
            raise ValueError(
                f"its format is version {header['version']}, and this release reads up to "
                f"{VERSION}; upgrade edgefold"
            )
        if header["version"] == 1:
            return _read_version_1(archive, header)
        return _read_version_2(archive)


def _read_version_2(archive: zipfile.ZipFile) -> ManifoldData:
    from edgefold._manifold.unfolding import unfold  # which few programs need

    return unfold({name: _read_array(archive, name) for name in _DETECTOR_ARRAYS})


def _read_version_1(archive: zipfile.ZipFile, header: dict[str, Any]) -> ManifoldData:
    for key, kind in _HEADER.items():
        if not isinstance(header.get(key), kind):
            raise ValueError(f"its header's {key} must be a {kind.__name__}")
    if not all(isinstance(name, str) for name in header["names"]):
        raise ValueError("its header's names must be text")
    present = [name for name in _OPTIONAL_ARRAYS if f"{name}.npy" in archive.namelist()]
    return ManifoldData(
        window=as_window(_read_array(archive, "window")) if header["has_window"] else None,
        normalize=header["normalize"],
        lookup=header["lookup"],
        names=tuple(header["names"]),
        options=header["options"],
        detector=None,
        **{name: _read_array(archive, name) for name in (*_ARRAYS, *present)},
    )


def _open_archive(file: BinaryIO) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ValueError("it is truncated, or not an .npz file") from error
    _check_size(sum(member.file_size for member in archive.infolist()))
    return archive


def _read_header(archive: zipfile.ZipFile) -> dict[str, Any]:
    header = None
    if "header.npy" in archive.namelist():
        text = str(_read_array(archive, "header"))
        with suppress(ValueError, RecursionError):
            header = json.loads(text)
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("it is not an edgefold manifold")
    if type(header.get("version")) is not int or header["version"] < 1:
        raise ValueError(f"its version is {header.get('version')!r}")
    return header


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    if f"{name}.npy" not in archive.namelist():
        raise ValueError(f"it has no {name}")
    try:
        with archive.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # reaching the end is also what checks the CRC
                raise ValueError("bytes follow the array")
    except Exception as error:  # zipfile, its codecs and NumPy each have their own kinds
        raise ValueError(f"its {name} array is damaged: {error}") from error
    return np.asarray(array)


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"a manifold file is limited to {MOST_BYTES} bytes, and this takes {size}")
