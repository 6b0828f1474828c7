"""Adam in the principal axes of each matrix's gradients (Vyas et al., "SOAP", 2024).

The chart's inputs say much the same as each other, so its loss has long, narrow valleys that lie
askew to its weights, and Adam alone crawls along them.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MEMORY = 0.95, 0.99  # of the gradient, and of its squares
STEPS_BETWEEN_AXES = 20


class _Matrix:
    """What the optimiser remembers of one parameter. A vector is a matrix of one row."""

    def __init__(self, parameter: Tensor) -> None:
        self.parameter, self.values = parameter, torch.atleast_2d(parameter.data)
        self.mean, self.squares = torch.zeros_like(self.values), torch.zeros_like(self.values)
        self.moments = [1e-20 * torch.eye(size) for size in self.values.shape]
        self.axes = [torch.eye(size) for size in self.values.shape]

    def step(self, number: int, rate: float) -> None:
        assert self.parameter.grad is not None
        gradient = self.parameter.grad.view_as(self.values)
        self.mean.lerp_(gradient, 1 - MEMORY[0])
        for moment, rows in zip(self.moments, (gradient, gradient.T), strict=True):
            moment.addmm_(rows, rows.T, beta=MEMORY[1], alpha=1 - MEMORY[1])
        # In order of size, so that `squares` still belong to much the same axes.
        if number % STEPS_BETWEEN_AXES == 1:
            self.axes = [torch.linalg.eigh(moment.double())[1].float() for moment in self.moments]
        left, right = self.axes
        self.squares.lerp_((left.T @ gradient @ right).square_(), 1 - MEMORY[1])
        turned = left.T @ self.mean @ right / (self.squares.sqrt() + 1e-9)
        unbiased = (1 - MEMORY[1] ** number) ** 0.5 / (1 - MEMORY[0] ** number)
        self.values.addmm_(left @ turned, right.T, alpha=-rate * unbiased)


class Optimiser:
    """Takes `steps` steps. Their size rises to `rate` in the first tenth, and falls to nothing."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, steps: int) -> None:
        self._matrices = [_Matrix(parameter) for parameter in parameters]
        self._rate, self._steps, self._taken = rate, steps, 0

    def step(self) -> None:
        """Follow the parameters' gradients."""
        self._taken += 1
        done = self._taken / self._steps
        for matrix in self._matrices:
            matrix.step(self._taken, self._rate * min(done / 0.1, (1 - done) / 0.9))
