"""The settings of a training run."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatch

from diacritics.errors import InputError

WINDOW = 64  # tokens
EPOCHS, FEWEST_STEPS = 1.5, 100
# From scratch, from a trained model, and for a small addition to one.
_EMBEDDED_RATES, _LARGE_RATES = (0.008, 0.004, 0.0003), (5e-5, 2e-5, 2e-5)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int = 0  # 0 leaves the choice to `completed`
    windows: int = 64  # in one step
    learning_rate: float = 0.0  # likewise
    seed: int = 0
    # Pattern over source names -> how many times an epoch reads those sources. The last match wins; the default is 1.
    weights: dict[str, float] = field(default_factory=dict)
    encoder: str = ""  # the large size's pretrained model; none for the embedded size
    frozen_layers: int = 0
    prune_vocabulary: bool = False
    most_subwords: int = 0  # that pruning keeps; 0 for all that the text uses
    # What a rewriter keeps of its layers, and how many of the encoder's are different ones; 0 for all.
    encoder_layers: int = 0
    decoder_layers: int = 0
    shared_layers: int = 0

    @property
    def loses_layers(self) -> bool:
        return bool(self.encoder_layers or self.decoder_layers or self.shared_layers)

    def check_weights(self, names: list[str]) -> None:
        for pattern in self.weights:
            if not any(fnmatch(name, pattern) for name in names):
                raise InputError(f"the weight pattern {pattern!r} matches no source; one is named {names[0]!r}")

    def completed(self, sizes: dict[str, int], *, is_warm: bool, is_addition: bool) -> "Recipe":
        """The recipe with a length and a learning rate that suit the starting point, and sources of these sizes."""
        self.check_weights(list(sizes))
        epoch = sum(size * self.weight_of(name) for name, size in sizes.items())
        steps = self.steps or max(round(EPOCHS * epoch / (self.windows * WINDOW)), FEWEST_STEPS)
        cold, warm, addition = _LARGE_RATES if self.encoder else _EMBEDDED_RATES
        rate = addition if is_addition else warm if is_warm else cold
        return replace(self, steps=steps, learning_rate=self.learning_rate or rate)

    def weight_of(self, source: str) -> float:
        return next((weight for pattern, weight in reversed(self.weights.items()) if fnmatch(source, pattern)), 1.0)

    def rate_at(self, step: int) -> float:
        """The share of the learning rate: a short warm-up, a plateau, and a straight fall over the last 60%."""
        return min((step + 1) / min(100, self.steps / 10), 1.0, (self.steps - step) / (0.6 * self.steps))
