"""Render sample.png, and the manual's pictures: python docs/make_pictures.py."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from skimage.data import astronaut, camera, retina

import edgefold as ef
from edgefold._draw.overlay import backdrop, draw_segments, edge_overlay
from edgefold._draw.ridges import ridge_overlay
from edgefold._draw.shapes import draw_shapes

DOCS = Path(__file__).parent
HEIGHT, WIDTH = 270, 480
SAMPLES = 8  # per pixel, along each axis
NOISE = 2  # grey levels


def gear(x, y, radius, teeth, turn, windows):
    """Tell which points around its centre belong to a gear with a bore and round windows."""
    r, angle = np.hypot(x, y), np.arctan2(y, x) + turn
    body = (r < radius + 8 * np.tanh(1.6 * np.sin(teeth * angle))) & (r > 0.2 * radius)
    for at in 2 * np.pi * np.arange(windows) / windows + turn:
        centre = 0.56 * radius * np.exp(1j * at)
        body &= np.hypot(x - centre.real, y - centre.imag) > 0.18 * radius
    return body


def render_sample():
    """Three gears, each further out of focus, in uneven light. Values are linear in light."""
    y, x = (np.indices((HEIGHT * SAMPLES, WIDTH * SAMPLES)) + 0.5) / SAMPLES - 0.5
    light = 35 + 25 * x / WIDTH
    for part, brightness, blur in (
        (gear(x - 135, y - 135, 108, 18, 0.00, 6), 215, 0.7),
        (gear(x - 324, y - 92, 66, 11, 0.22, 5), 170, 1.1),
        (gear(x - 411, y - 199, 48, 8, 0.10, 0), 130, 1.6),
    ):
        light += gaussian_filter(part.astype(np.float32), blur * SAMPLES) * (brightness - light)
    pixels = light.reshape(HEIGHT, SAMPLES, WIDTH, SAMPLES).mean(axis=(1, 3))
    return np.rint(pixels + np.random.default_rng(0).normal(0, NOISE, pixels.shape)).astype("u1")


def render_overview(sample):
    """Edges of a photograph, circles of a part, vessels of a retina, and the angles of fibres."""
    photo, vessels = camera()[70:270, 160:360], retina()[380:780, 330:730, 1]
    part = sample[:, :270][35:235, 35:235]
    gauged = backdrop(part, 2)
    shapes = ef.shapes(part)
    circles = ((k, fit) for k, fit in enumerate(shapes) if isinstance(fit, ef.CircleFit))
    labels = [(k, f"{fit.diameter:.2f} px") for k, fit in circles]
    draw_shapes(gauged, shapes, [(80, 255, 120)] * len(shapes), labels, 2)
    rings = np.hypot(*(np.indices((400, 400)) - [[[260]], [[150]]]))
    bend = gaussian_filter(np.random.default_rng(1).normal(size=rings.shape), 35)
    fibres = np.sin(0.55 * (rings + 14 * bend / bend.std()))
    fibres += np.random.default_rng(2).normal(0, 0.3, rings.shape)
    paths = ef.ridges(vessels, polarity="dark").contours()
    panels = {
        "edges": edge_overlay(photo, ef.detect(photo, transfer="srgb"), zoom=2)[:400],
        "shapes": gauged,
        "ridges": ridge_overlay(vessels, paths, zoom=1),
        "orientation": ef.orientation(fibres).to_rgb(fibres),
    }
    sheet = Image.new("RGB", (404 * len(panels) - 4, 436), "white")
    for k, (name, panel) in enumerate(panels.items()):
        sheet.paste(Image.fromarray(panel), (404 * k, 0))
        ImageDraw.Draw(sheet).text((404 * k + 200, 418), name, "black", anchor="mm", font_size=24)
    return sheet


def render_segments():
    """Boxes seen in perspective, and their segments with a dot at each end."""
    light = Image.new("F", (WIDTH * SAMPLES, HEIGHT * SAMPLES), 60)
    for x, y, side, turn in (85, 140, 62, 0.5), (243, 130, 78, 1.0), (400, 145, 55, 0.3):
        angles = turn + np.arange(4) * np.pi / 2
        top = np.column_stack([x + side * np.cos(angles), y - side / 2 + side / 2 * np.sin(angles)])
        ahead, down = np.roll(top, -1, axis=0), np.array([0, side])
        walls = [
            ([a, b, b + down, a + down], 140 + 0.7 * (b[1] - a[1]))
            for a, b in zip(top, ahead, strict=True)
            if b[0] < a[0]
        ]
        for face, brightness in [*walls, (top, 235)]:
            ImageDraw.Draw(light).polygon((SAMPLES * np.ravel(face)).tolist(), float(brightness))
    pixels = gaussian_filter(np.asarray(light.reduce(SAMPLES)), 0.8)
    pixels += np.random.default_rng(0).normal(0, NOISE, pixels.shape)
    found = ef.segments(pixels)
    ends = np.column_stack([found.x0, found.y0, found.x1, found.y1])
    canvas = backdrop(pixels, 2)
    draw_segments(canvas, ends, (255, 190, 60), width=2, zoom=2)
    draw_segments(canvas, np.tile(ends.reshape(-1, 2), 2), (255, 255, 255), width=6, zoom=2)
    return canvas


def render_ridges():
    """Wavy fibres from 2 to 14 px wide that cross, beside their overlay."""
    y, x = np.indices((4 * 200, 4 * 240)) / 4
    light = np.zeros(x.shape)
    for turn, offset, width in ((0.2, -40, 14), (1.3, 30, 6), (-0.5, 20, 3), (2.0, 55, 2)):
        z = (x - 120 + 1j * (y - 100)) * np.exp(1j * turn)
        across = z.imag - offset - 9 * np.sin(z.real / 30 + offset)
        light = np.maximum(light, abs(across) < width / 2 * (1 + z.real / 400))
    pixels = gaussian_filter(light, 3.5)[::4, ::4] + np.random.default_rng(0).normal(
        0, 0.05, (200, 240)
    )
    paths = ef.ridges(pixels, polarity="bright").contours()
    return np.hstack([2 * backdrop(pixels, 2), ridge_overlay(pixels, paths, zoom=2)])


def render_filters():
    """Photon noise and `denoise`; scratched ridges and `smooth_along`."""
    rng, side = np.random.default_rng(0), 216
    shot = np.uint8(np.minimum(6 * rng.poisson(astronaut() / 6), 255))
    y, x = np.indices((side, side))
    bend = gaussian_filter(rng.normal(size=x.shape), 25)
    phase = np.hypot(x - 100, 0.7 * (y - 130)) + 3 * bend / bend.std()
    scratches = (x + 3 * y) % 150 < 6
    ridges = np.where(scratches, 0, 65 * np.sin(0.85 * phase)) + rng.normal(128, 40, x.shape)
    ridges = np.dstack([np.uint8(ridges.clip(0, 255))] * 3)
    face = np.s_[20 : 20 + side, 120 : 120 + side]
    panels = shot[face], ef.denoise(shot)[face], ridges, ef.smooth_along(ridges)
    gap = ((0, 0), (0, 4), (0, 0))
    return np.hstack([np.pad(panel, gap, constant_values=255) for panel in panels])[:, :-4]


if __name__ == "__main__":
    sample = render_sample()
    Image.fromarray(sample).save(DOCS / "sample.png", optimize=True)
    render_overview(sample).save(DOCS / "overview.jpg", quality=88, subsampling=0)
    Image.fromarray(render_segments()).quantize(method=Image.Quantize.FASTOCTREE).save(
        DOCS / "segments.png", optimize=True
    )
    Image.fromarray(render_ridges()).quantize(method=Image.Quantize.FASTOCTREE).save(
        DOCS / "ridges.png", optimize=True
    )
    Image.fromarray(render_filters()).save(DOCS / "filtering.png", optimize=True)
