"""The `pii` model: `python -m recipes.pii DATA`."""
