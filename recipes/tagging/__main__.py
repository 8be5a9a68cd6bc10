"""python -m recipes.tagging DATA NAME: rebuild a text model. It takes minutes on a GPU, and hours
without. The teacher's labels are kept in --work, so a second run starts from them."""

import argparse
from pathlib import Path

from recipes.tagging import chinese, english, english_names, student, teacher
from tagstream_plugins.models import model_path

RECIPES = english_names.RECIPES | english.RECIPES | chinese.RECIPES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds text/open")
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("-o", "--output", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build"))
    parser.add_argument("--teacher", help="a folder or hub name, in place of the recipe's")
    arguments = parser.parse_args()
    recipe = RECIPES[arguments.name](arguments.data / "text" / "open")
    labelled = teacher.labels(recipe, arguments.teacher or recipe.teacher, arguments.work)
    student.train(recipe, labelled).save(arguments.output or model_path(arguments.name))


if __name__ == "__main__":
    main()
