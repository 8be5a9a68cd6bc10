"""The text models: a large teacher labels raw text, and a small network learns from it."""
