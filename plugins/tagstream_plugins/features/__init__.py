"""Feature extractors: steps to rows."""
