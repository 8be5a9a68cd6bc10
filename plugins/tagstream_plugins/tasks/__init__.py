"""Tasks: how models are trained, judged, and turned into labels."""
