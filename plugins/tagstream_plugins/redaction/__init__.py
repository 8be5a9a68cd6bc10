"""Redaction of live text: a model that finds personal data, and a writer that replaces it.

    text -> finding/ (the `pii` model) -> fitting -> writer, with its numbering -> masked text

`redactor` does that to a stream and `masking` to a whole value; `restoring` undoes it.
"""

from tagstream.plugins.hooks import Register, hookimpl
from tagstream_plugins.models import model_path


@hookimpl
def register_parts(register: Register) -> None:
    parts = f"{__name__}.finding.parts"
    register("pii-forms", f"{parts}:FormTokenizer", "tokenizer: words and fixed forms, unescaped")
    register("pii-features", f"{parts}:FormFeatures", "features: words, figures and headings")
    register("pii-findings", f"{parts}:FindingLabeller", "labeller: personal data by kind")


@hookimpl
def register_tasks(register: Register) -> None:
    register("pii", f"{__name__}.finding.task:Pii", "find personal data")


@hookimpl
def register_models(register: Register) -> None:
    register("pii", model_path("pii"), "personal data, of eleven kinds")


@hookimpl
def register_commands(register: Register) -> None:
    summary = "remove personal data from text, or put it back"
    register("redact", f"{__name__}.command:Redact", summary)
