"""Three update rules in one optimiser: Muon for hidden matrices, Adagrad for the hashed table, Adam for the rest."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MOMENTUM, _WEIGHT_DECAY = 0.93, 0.05
_ADAM_BETAS = 0.9, 0.98
_ADAM_RATE, _TABLE_RATE = 0.3, 10.0  # relative to Muon's
_LEAST_SQUARED_GRADIENT = 2e-11  # about one mistake's worth, so that a word met once and read well hardly moves
_NOT_HIDDEN = ("encoder.letters", "encoder.evidence", "encoder.prior", "labeller.scores")


class Optimiser:
    """Updates one parameter at a time, so that threads can share a step. torch's own Muon needs fast bfloat16."""

    def __init__(self, network: nn.Module, products: torch.dtype) -> None:
        self._products = products
        self.parameters = dict(network.named_parameters())
        self.state: dict[str, Tensor] = {}

    @torch.no_grad()
    def update(self, name: str, gradients: Sequence[Tensor], rate: float, step: int) -> None:
        parameter, gradient = self.parameters[name], sum(gradients[1:], gradients[0])
        if gradient.is_sparse:
            self._adagrad(name, parameter, gradient.coalesce(), rate * _TABLE_RATE)
        elif parameter.ndim == 2 and not name.startswith(_NOT_HIDDEN):
            self._muon(name, parameter, gradient, rate)
        else:
            self._adam(name, parameter, gradient, rate * _ADAM_RATE, step)

    def _memory(self, name: str, like: Tensor) -> Tensor:
        if name not in self.state:
            self.state[name] = torch.zeros_like(like)
        return self.state[name]

    def _adagrad(self, name: str, table: Tensor, gradient: Tensor, rate: float) -> None:
        rows, values = gradient.indices()[0], gradient.values()
        squares = self._memory(name, table[:, 0]).index_add_(0, rows, values.square().mean(1))
        table.index_add_(0, rows, values * (squares[rows, None] + _LEAST_SQUARED_GRADIENT).rsqrt(), alpha=-rate)

    def _muon(self, name: str, matrix: Tensor, gradient: Tensor, rate: float) -> None:
        momentum = self._memory(name, matrix).lerp_(gradient, 1 - _MOMENTUM)
        direction = _orthogonalise(gradient.lerp(momentum, _MOMENTUM).to(self._products))
        scale = max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
        matrix.mul_(1 - rate * _WEIGHT_DECAY).add_(direction, alpha=-rate * scale)

    def _adam(self, name: str, parameter: Tensor, gradient: Tensor, rate: float, step: int) -> None:
        first, second = _ADAM_BETAS
        mean = self._memory(name, parameter).lerp_(gradient, 1 - first)
        square = self._memory(f"{name}.square", parameter).lerp_(gradient.square(), 1 - second)
        spread = (square / (1 - second ** (step + 1))).sqrt_().add_(1e-9)
        parameter.addcdiv_(mean, spread, value=-rate / (1 - first ** (step + 1)))


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by the Newton-Schulz iteration of Jordan et al. (2024)."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    x = matrix / (matrix.norm() + 1e-20)
    for iteration in range(4):
        gram = x @ x.T
        if iteration == 0:
            # This bound on the largest singular value is tighter than the norm, and saves an iteration.
            bound = gram.norm().clamp(min=1e-10)
            x, gram = x / bound.sqrt(), gram / bound
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
