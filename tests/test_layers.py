"""Imports point down the list of layers, and PyMC's private names stay in one file."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "pymc_mallows"
LAYERS = [
    "errors",
    "costs",
    "numerics",
    "data",
    "families",
    "sampler",
    "distributions",
    "dims",
    "step",
    "elicit",
    "summaries",
    "models",
    "frequentist",
    "plots",
]
FILES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]


def imports(file):
    for node in ast.walk(ast.parse((PACKAGE / file).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for file in (file for file in FILES if Path(file.parts[0]).stem == layer):
        for name in imports(file):
            if name[0] == "pymc_mallows":
                registers = file == Path("distributions/__init__.py") and name[1] == "step"
                assert registers or name[1] in allowed, f"{file} imports {'.'.join(name)}"
            elif name[0] in ("pymc", "pytensor"):
                assert layer not in ("numerics", "data", "families", "sampler"), (
                    f"{file} imports {name[0]}"
                )


def test_every_file_is_in_a_layer():
    assert {Path(file.parts[0]).stem for file in FILES} == {*LAYERS, "__init__"}


def test_private_names_of_pymc_stay_in_one_file():
    hooks = ("_print_name", "_state_class", "_progressbar", "_supp_shape_from_params")
    users = {
        file.name
        for file in FILES
        if any(hook in (PACKAGE / file).read_text("utf-8") for hook in hooks)
        or any(
            name[0] in ("pymc", "pytensor") and any(part.startswith("_") for part in name)
            for name in imports(file)
        )
    }
    assert users == {"pymc_internals.py"}
