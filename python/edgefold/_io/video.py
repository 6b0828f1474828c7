"""Video files in and out, a frame at a time. Decoding and encoding are PyAV's."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from edgefold._io import curves
from edgefold._io.appearance import UPRIGHT, from_video_range, upright
from edgefold._io.curves import Encoding
from edgefold._io.files import Picture

try:
    import av
except ImportError as error:
    raise ImportError("video needs PyAV: pip install 'edgefold[video]'") from error

# FFmpeg goes by content, and also reads playlists, which would open other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,yuv4mpegpipe"
_VIDEO_RANGE = 1  # AVCOL_RANGE_MPEG
_USUAL_RATE = Fraction(25)  # FFmpeg's own, for a stream that states none
_DURATION_SLACK = 1  # s; headers round, and the last packet may not say how long it lasts
_CLOCK = Fraction(1, 90_000)  # s; MPEG's tick


@dataclass(frozen=True)
class Frame:
    """An upright picture, grey or RGB, in 8 bits or scaled to 16."""

    picture: Picture
    time: float  # s from the first frame
    rate: Fraction  # the video's nominal frames a second


def read_video(path: Path, max_pixels: int) -> Generator[Frame, None, None]:
    """Yield the frames of a file's main video stream. Damage is a ValueError once it is reached."""
    with (
        path.open("rb") as file,
        _explained("cannot decode the video"),
        av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}) as container,
    ):
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ValueError("holds no video that can be decoded")
        _check_size(stream.width, stream.height, max_pixels)
        rate, start, time = stream.guessed_rate or _USUAL_RATE, None, None
        for frame in _decoded(container, stream):
            if time is None:
                orientation = _orientation(frame)
            _check_size(frame.width, frame.height, max_pixels)
            # AVI stores no times, and those that FFmpeg infers are wrong for reordered frames.
            is_untimed = container.format.name == "avi" and stream.codec_context.has_b_frames
            if frame.pts is not None and not is_untimed:
                start = frame.time if start is None else start
                time = frame.time - start
            else:
                time = 0.0 if time is None else time + float(1 / rate)
            pixels = upright(_pixels(frame), orientation)
            curve = curves.from_code_point(stream.codec_context.color_trc)
            encoding = Encoding(curve, "declared") if curve else curves.undeclared(pixels, None)
            yield Frame(Picture(pixels, encoding), time, rate)
        if time is None:
            raise ValueError("the video has no frames")


class VideoWriter:
    """Encodes RGB pictures as H.264 in MP4. Later ones are scaled to the size of the first."""

    def __init__(self, file: BinaryIO) -> None:
        self._container = av.open(file, "w", format="mp4")
        self._stream: av.VideoStream | None = None
        self._tick = -1

    def add(self, picture: NDArray[np.uint8], time: float, rate: Fraction) -> None:
        height, width = picture.shape[:2]
        if height % 2 or width % 2:  # players want 4:2:0, which needs even sides
            picture = np.pad(picture, [(0, height % 2), (0, width % 2), (0, 0)])
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        self._tick = max(round(time / _CLOCK), self._tick + 1)
        frame.pts, frame.time_base = self._tick, _CLOCK
        with _explained("cannot encode the overlay"):
            if self._stream is None:
                self._stream = self._container.add_stream("h264", rate, {"preset": "superfast"})
                self._stream.width, self._stream.height = frame.width, frame.height
                self._stream.codec_context.time_base = _CLOCK
            self._container.mux(self._stream.encode(frame))

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None and self._stream is not None:
                with _explained("cannot encode the overlay"):
                    self._container.mux(self._stream.encode(None))
                    self._container.close()
        finally:
            with suppress(OSError, av.FFmpegError):  # the first error is the one to report
                self._container.close()


def _decoded(
    container: "av.container.InputContainer", stream: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """FFmpeg takes a file that was cut short for a shorter video, so compare with its header."""
    reached = 0.0
    for packet in container.demux():  # all streams, as the sound may outlast the picture
        if packet.pts is not None and packet.time_base is not None:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            frames = stream.decode(packet)
            if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                raise ValueError(f"the video is damaged at {reached:.1f} s")
            yield from frames
    stated = (container.duration or 0) / av.time_base
    if 0 < reached < stated - _DURATION_SLACK:
        raise ValueError(f"the video is cut short: it ends at {reached:.1f} s of {stated:.1f} s")


def _orientation(frame: av.VideoFrame) -> int:
    """Return the EXIF orientation nearest to the display matrix, which may also mirror."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    # It takes (x, y) to (a x + c y, b x + d y); see libavutil/display.h.
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    transpose = abs(b) > abs(a)
    rows, columns = (-1 if factor < 0 else 1 for factor in ((b, c) if transpose else (d, a)))
    return {move: number for number, move in UPRIGHT.items()}[transpose, rows, columns]


def _pixels(frame: av.VideoFrame) -> NDArray[Any]:
    is_deep = frame.format.components[0].bits > 8 and not frame.format.has_palette
    if not frame.format.name.startswith("gray"):
        return frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
    # FFmpeg follows the declared range and matrix on the way to RGB, but leaves grey as it is.
    grey = frame.to_ndarray(format="gray16le" if is_deep else "gray")
    return from_video_range(grey) if frame.color_range == _VIDEO_RANGE else grey


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise ValueError(f"frames of {width} x {height} exceed the limit of {max_pixels:,} pixels")


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise ValueError(f"{what}: {error.strerror}") from error
