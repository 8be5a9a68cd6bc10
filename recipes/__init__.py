"""Each recipe rebuilds shipped models from a folder of public data."""
