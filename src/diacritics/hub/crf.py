"""A linear-chain CRF over the letters of each word."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from diacritics.text.marks import N_LABELS, UNKNOWN

_RULED_OUT = -1e4


class CRF(nn.Module):
    """Its methods take the scores [letters, N_LABELS] of words end to end, and the words' lengths."""

    def __init__(self) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(N_LABELS, N_LABELS))

    def loss(self, scores: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        """The negative log likelihood, summed over words, of all readings that have the known labels."""
        is_allowed = (labels[:, None] == torch.arange(N_LABELS, device=labels.device)) | (labels[:, None] == UNKNOWN)
        every, allowed = (
            _sweep(own, lengths, self.transitions, torch.logsumexp)[lengths.cumsum(0) - 1].logsumexp(1)
            for own in (scores, scores.masked_fill(~is_allowed, _RULED_OUT))
        )
        return (every - allowed).sum()

    def best_scores(self, scores: Tensor, lengths: Tensor) -> Tensor:
        """For each letter and label, the score of the word's best reading with it. The largest give Viterbi's path."""
        forward = _sweep(scores, lengths, self.transitions, torch.amax)
        backward = _sweep(scores.flip(0), lengths.flip(0), self.transitions.T, torch.amax).flip(0)
        return forward + backward - scores


def _sweep(scores: Tensor, lengths: Tensor, transitions: Tensor, combine: Callable[[Tensor, int], Tensor]) -> Tensor:
    """The combined scores of the paths from a word's start to each letter and label, for all words at once."""
    is_letter = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    padded = scores.new_zeros(*is_letter.shape, N_LABELS).masked_scatter(is_letter[..., None], scores)
    paths = [padded[:, 0]]
    for step in padded.unbind(1)[1:]:
        paths.append(combine(paths[-1][:, :, None] + transitions, 1) + step)
    return torch.stack(paths, 1)[is_letter]
