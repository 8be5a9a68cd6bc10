"""python -m recipes.tagging DATA NAME: rebuild a text model.

A large teacher takes minutes on a GPU and hours without; its labels are kept in --work. Tuning a
model that is given as --start takes minutes on one core."""

import argparse
from importlib import import_module

import tagstream
from recipes import running
from tagstream.pipeline.model import Model
from tagstream_plugins.models import model_path

# The module whose RECIPES say how a model learns from a teacher, and the one that then tunes it.
MODULES = {
    "en-names": ("english_names", None),
    "en-pos": ("english", "english_commands"),
    "en-entities": (None, "entities"),
    "en-sentences": (None, "sentences"),
    "zh-words": ("chinese", None),
    "zh-pos": ("chinese", "chinese_everyday"),
    "zh-names": ("chinese", "chinese_names"),
}


def taught(module: str, arguments: argparse.Namespace) -> Model:
    from recipes.tagging import student, teacher

    recipes = import_module(f"recipes.tagging.{module}").RECIPES
    recipe = recipes[arguments.name](arguments.data / "text" / "open")
    labelled = teacher.labels(recipe, arguments.teacher or recipe.teacher)
    return student.train(recipe, labelled)


def main() -> None:
    parser = running.parser(__doc__, None)
    parser.add_argument("name", choices=MODULES)
    parser.add_argument("--teacher", help="a folder or hub name, in place of the recipe's")
    parser.add_argument("--start", help="a model to go on from, in place of a teacher's student")
    arguments = running.start(parser)
    first, second = MODULES[arguments.name]
    model = arguments.start and tagstream.load(arguments.start)
    if first and not model:
        model = taught(first, arguments)
    if second:
        tuning = import_module(f"recipes.tagging.{second}")
        model = tuning.build(arguments.data, model)
    model.save(arguments.output or model_path(arguments.name))


if __name__ == "__main__":
    main()
