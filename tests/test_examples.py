import ast
import subprocess
import sys
from pathlib import Path

import pytest

import parttrack

EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_runs_and_prints_its_result(example, tmp_path):
    done = subprocess.run(
        [sys.executable, example], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()
    assert "Traceback" not in done.stderr


def names_used(code):
    """Every dotted name that `code` imports, or reaches as an attribute."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute):
            yield ast.unparse(node)


def private_names(code):
    modules = parttrack, parttrack.adapters, parttrack.synthetic
    public = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    return {name for name in names_used(code) if name.startswith("parttrack.")} - public


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_uses_only_public_names(example):
    assert not private_names(example.read_text("utf-8"))


def test_private_names_are_noticed():
    code = "from parttrack.cli import main\nimport parttrack.io\nparttrack.media\nparttrack.track"
    assert private_names(code) == {"parttrack.cli.main", "parttrack.io", "parttrack.media"}
