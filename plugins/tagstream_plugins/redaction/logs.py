"""Redaction for Python's `logging`."""

import copy
import logging
import threading
from collections.abc import Mapping, MutableMapping
from typing import Any, Literal

from tagstream_plugins.redaction.masking import mask
from tagstream_plugins.redaction.options import DEFAULT_MODEL
from tagstream_plugins.redaction.redactor import configure

_thread = threading.local()


class RedactingFormatter(logging.Formatter):
    """Redacts all that it formats: the message, its arguments, extra fields and the traceback.

    It takes `logging.Formatter`'s arguments, and then `Redactor`'s.
    """

    def __init__(
        self,
        fmt: str | None = None,
        datefmt: str | None = None,
        style: Literal["%", "{", "$"] = "%",
        validate: bool = True,
        *,
        defaults: Mapping[str, Any] | None = None,
        mapping: MutableMapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(fmt, datefmt, style, validate, defaults=defaults)
        self._model, writing = configure(options.pop("model", DEFAULT_MODEL), options)
        self.mapping = {} if mapping is None and writing.numbered else mapping
        mask("Compile now, as Numba logs while it does.", model=self._model)

    def format(self, record: logging.LogRecord) -> str:
        if getattr(_thread, "is_masking", False):  # a recogniser logs, and would for ever
            return f"{record.levelname} from {record.name}, left out during redaction"
        try:
            text = super().format(copy.copy(record))
        except Exception as error:  # `logging` would print the arguments as they are
            text = f"Cannot format {record.msg!r} with {record.args!r}: {error!r}"
        _thread.is_masking = True
        try:
            return mask(text, self.mapping, model=self._model)
        except Exception as error:
            return f"{record.levelname} from {record.name}, left out for {type(error).__name__}"
        finally:
            _thread.is_masking = False
