"""Filters: labels in, labels out."""
