"""The recipe for the English acoustic model. docs/models/acoustic.md describes the method."""
