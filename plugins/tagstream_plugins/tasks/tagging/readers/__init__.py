"""One reader for each layout of labelled text. Each takes (lines, file name, task)."""
