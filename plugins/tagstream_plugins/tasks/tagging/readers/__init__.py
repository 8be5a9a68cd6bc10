"""One reader for each layout of labelled text. Each takes a `File` and yields examples."""
