import ast
from pathlib import Path

import pytest

import toolkit
import toolkit_classifiers
import toolkit_datasets
from toolkit.code.imports import find_imports

PLUGINS = {"toolkit_classifiers", "toolkit_datasets"}


def imports_under(package, pattern="**/*.py"):
    """(module, imported name) for the files of a package."""
    root = Path(package.__file__).parent
    pairs = []
    for file in root.glob(pattern):
        parts = file.relative_to(root.parent).with_suffix("").parts
        pairs += [
            (".".join(parts), name) for name in find_imports(file.read_bytes(), ".".join(parts[:-1])).modules
        ]
    assert pairs
    return pairs


def top(name):
    return name.partition(".")[0]


def test_the_core_imports_no_plugin():
    assert [pair for pair in imports_under(toolkit) if top(pair[1]) in PLUGINS] == []


@pytest.mark.parametrize("plugin", [toolkit_classifiers, toolkit_datasets])
def test_plugins_use_only_public_names(plugin):
    public = {f"toolkit.{name}" for name in toolkit.__all__}
    assert [
        pair for pair in imports_under(plugin) if top(pair[1]) == "toolkit" and pair[1] not in public
    ] == []


def test_estimators_need_nothing_from_the_core():
    users = {module for module, name in imports_under(toolkit_classifiers) if top(name) == "toolkit"}
    assert {module.split(".")[1] for module in users} == {"plugin", "specs"}


def test_statistics_do_no_input_or_output():
    pure = {"collections", "dataclasses", "functools", "itertools", "math", "numpy", "scipy", "typing"}
    pairs = imports_under(toolkit, "stats/*.py")
    assert [
        pair for pair in pairs if top(pair[1]) not in pure and not pair[1].startswith("toolkit.stats")
    ] == []
    for file in Path(toolkit.__file__).parent.glob("stats/*.py"):
        assert not {getattr(node, "id", None) for node in ast.walk(ast.parse(file.read_bytes()))} & {
            "open",
            "print",
        }


def test_only_the_commands_import_the_command_line():
    outside = (
        pair for pair in imports_under(toolkit) if not pair[0].startswith(("toolkit.cli", "toolkit.__main__"))
    )
    assert [pair for pair in outside if pair[1].startswith(("toolkit.cli", "typer"))] == []
