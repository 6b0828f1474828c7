"""CSV text against Python's own formatting and parsing of numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from edgefold._io.tables import Column, encode_csv


def fields(column):
    return encode_csv({"v": column}).decode().split("\n")[1:-1]


@pytest.mark.parametrize("decimals", [0, 1, 4, 7])
def test_decimals_match_pythons(decimals):
    values = np.random.default_rng(0).uniform(1, 5000, 2000) * np.tile([1, -1], 1000)
    assert fields(Column(values, decimals)) == [f"{v:.{decimals}f}" for v in values]


@pytest.mark.parametrize("digits", [1, 3, 5, 8, 9])
def test_numbers_of_every_length_match_pythons(digits):
    random = np.random.default_rng(digits)
    values = 10 ** random.uniform(-6, 4, 5000) * random.choice([1, -1], 5000)
    places = (digits - 1 - np.floor(np.log10(np.abs(values)))).clip(0).astype(int)
    expected = [f"{v:.{n}f}" for v, n in zip(values, places, strict=True)]
    assert fields(Column(values, digits, significant=True)) == expected
    expected = [f"{round(v, digits) + 0:.{digits}f}" for v in values.tolist()]
    assert fields(Column(values, digits)) == expected


def test_significant_digits_survive_any_magnitude():
    values = -np.pi * 10.0 ** np.arange(-300, 300)
    written = fields(Column(values, 5, significant=True))
    assert_allclose([float(field) for field in written], values, rtol=2e-5)
    assert written[298:302] == ["-0.031416", "-0.31416", "-3.1416", "-31.416"]


def test_awkward_values():
    values = [0, -0.0001, 0.05, 9.9996, np.nan, np.inf, -np.inf, 1e300]
    expected = ["0.000", "0.000", "0.050", "10.000", "", "inf", "-inf", "1e+300"]
    assert fields(Column(values, 3)) == expected


def test_rows_and_columns():
    strided = np.arange(4, dtype=np.float32)[::2]
    assert encode_csv({"a": Column(strided, 1), "b": Column([3, 4], 0)}) == b"a,b\n0.0,3\n2.0,4\n"
    assert encode_csv({"a": Column([], 1), "b": Column([], 1)}) == b"a,b\n"


def test_bad_columns_are_refused():
    with pytest.raises(ValueError, match="one length"):
        encode_csv({"a": Column([1], 1), "b": Column([1, 2], 1)})
    with pytest.raises(ValueError, match="digits"):
        encode_csv({"a": Column([1], 16)})
