"""Less work for classifiers that read only their first token.

Once the last layer's attention has run, no other position can reach that token. The rest of the layer, three quarters
of its arithmetic, is therefore needed for one position alone. The logits are the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ravenry.models.hf.checkpoint import Checkpoint
from ravenry.models.interface import Method
from ravenry.runtime.devices import Share, claim_device
from ravenry.runtime.waves import Finished

_FAMILIES = ("bert", "roberta", "xlm-roberta", "electra")


@dataclass(frozen=True)
class FirstTokenCheckpoint(Checkpoint):
    """A sequence classifier whose tasks skip that work, if its family is known to allow it."""

    def run(self, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
        from ravenry.models.hf.loaded import load

        network = load(self, claim_device(share, self.options.device)).network
        if network.config.model_type not in _FAMILIES or network.config.chunk_size_feed_forward:
            yield from super().run(method, items, share)
            return
        after_attention = network.base_model.encoder.layer[-1].attention.output
        with after_attention.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs)):
            yield from super().run(method, items, share)
