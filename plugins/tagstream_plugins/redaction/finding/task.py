"""The `pii` task.

    text -> forms -> features -> network -> findings -> merger, if any option needs it

`scanner` cuts the text into steps, undoing `escapes` and reading fixed `forms` and `figures` whole.
`extraction` describes each step to the network. `labelling` joins the likely steps into findings.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tagstream.pipeline.task import Report, Task
from tagstream_plugins.redaction.finding.options import PiiOptions

if TYPE_CHECKING:
    from tagstream.pipeline.model import Model
    from tagstream.pipeline.part import Part


class Pii(Task):
    name = "pii"
    Options = PiiOptions

    def adapt(self, parts: tuple[Part, ...], options: Any) -> tuple[Part, ...]:
        from tagstream_plugins.redaction.finding.adapting import adapted

        return adapted(parts, options)

    def evaluate(self, model: Model, data: list[Any], options: Any) -> Report:
        from tagstream_plugins.redaction.finding.evaluation import evaluate

        return evaluate(model, data)
