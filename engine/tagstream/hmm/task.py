"""The task of a bare HMM: tag each observation with its hidden state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tagstream.pipeline.task import Task

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part


class HiddenStates(Task):
    name = "hmm"
    medium = "numbers"

    def build(self, parts: Sequence[Part], info: Mapping[str, Any]) -> Model:
        from tagstream.hmm.model import HMM

        return HMM.from_parts(parts, info)
