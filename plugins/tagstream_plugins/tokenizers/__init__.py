"""Tokenizers: chunks to steps."""
