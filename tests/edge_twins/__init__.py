"""Plain twins of the edge kernels: one point at a time, in float64, from the same tables."""

PAD = 12  # the twins' planes have this many missing pixels on every side
SHARPEST, WIDEST = 0.2887, 3.2
