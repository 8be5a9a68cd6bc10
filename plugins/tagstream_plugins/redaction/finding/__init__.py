"""The `pii` model: finds personal data in live text. `task.py` shows how the pieces fit."""
