"""The shipped model files. Each has a card in docs/models and a recipe in recipes."""

from pathlib import Path


def model_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")
