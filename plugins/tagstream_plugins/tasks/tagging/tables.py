"""Looking inside a tagger that was trained by counting."""

import numpy as np

from tagstream.decode import Viterbi
from tagstream.errors import TagstreamError
from tagstream.ngram import UNKNOWN
from tagstream.pipeline.model import Model
from tagstream_plugins.tasks.tagging.emissions import Emissions
from tagstream_plugins.tasks.tagging.labeller import SpanLabeller
from tagstream_plugins.tasks.tagging.preprocessing import steps_of
from tagstream_plugins.tasks.tagging.scheme import Role
from tagstream_plugins.tasks.tagging.word_states import WordStates

NEGLIGIBLE = 1e-15


class HmmTables:
    """π, A and B of an `hmm` model, as dictionaries from states, likeliest first.

    A state is named by its tag, with B-, I- or E- before it if it begins, is inside or ends a span
    of several steps. O is outside every span.
    """

    def __init__(self, model: Model) -> None:
        match model.parts:
            case [_, _, Emissions() as emissions, Viterbi() as decoder, SpanLabeller() as labeller]:
                self._model, self._emissions = model, emissions
            case _:
                raise TagstreamError("This model was not trained with the hmm method.")
        self.states = [_name(role) for role in labeller.scheme.states]
        #: π: P(state) at a sentence's first step.
        self.start = _ranked(self.states, np.exp(decoder.arrays["start"]))
        #: A: `transitions[a][b]` is P(b | a).
        self.transitions = {
            state: _ranked(self.states, np.exp(row))
            for state, row in zip(self.states, decoder.arrays["transitions"], strict=True)
        }

    def emissions(self, token: str) -> dict[str, float]:
        """B: P(token | state). All unseen tokens together count as one."""
        tokenizer, features = self._model.parts[:2]
        steps = steps_of(tokenizer, token)
        if len(steps.spans) != 1:
            raise TagstreamError(f"{token!r} is {len(steps.spans)} steps to this model, not one.")
        value = features.start(self._model.options).push(steps, steps)[0, 0]
        return _ranked(self.states, self._emissions.probabilities(value))


class WordTables:
    """A and B of a `words` model."""

    def __init__(self, model: Model) -> None:
        if not isinstance(decoder := model.parts[-2], WordStates):
            raise TagstreamError("This model was not trained with the words method.")
        self._decoder = decoder
        #: A: an `NGram`, with `probability(word, context)` and `likeliest(context)`.
        self.bigram = decoder.bigram

    def tags(self, word: str) -> dict[str, float]:
        """B: P(tag | word), likeliest first. O is outside every span."""
        chances = self._decoder.chances[self.bigram.words.ids.get(word, UNKNOWN)]
        return _ranked([tag or "O" for tag in self._decoder.tags], chances)


def _name(role: Role) -> str:
    return ("I-", "E-", "B-", "")[2 * role.begins + role.ends] + (role.tag or "O")


def _ranked(names: list[str], chances: np.ndarray) -> dict[str, float]:
    order = np.argsort(-chances, kind="stable")
    return {names[at]: float(chances[at]) for at in order if chances[at] > NEGLIGIBLE}
