import ast
import subprocess
import sys
from pathlib import Path

import semobj

PACKAGE = Path(semobj.__file__).parent
LAYERS = [
    {"errors", "plaintext", "generators"},
    {"config", "consent"},
    {"storage"},
    {"objects"},
    {"source"},
    {"models"},
    {"sandbox"},
    {"changes"},
    {"tracing"},
    {"tours"},
    {"tools"},
    {"agent"},
    {"recipes"},
    {"api", "proxy", "conversation", "exchanges", "explaining"},
    {"display"},
    {"frontends", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
APART = {"models": {"objects", "source"}} | {
    part: {"models"} for part in ("sandbox", "changes", "tracing", "tools")
}


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("semobj."))


def test_a_part_imports_only_from_those_above_it():
    files = [file for file in PACKAGE.rglob("*.py") if file != PACKAGE / "__init__.py"]
    assert len(files) > 50
    for file in files:
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for other in imported_parts(file):
            assert LEVEL[other] <= LEVEL[part], f"{file} imports {other}"
            assert other not in APART.get(part, ()), f"{file} imports {other}"


def test_importing_loads_nothing_heavy():
    heavy = ["openai", "IPython", "xllamacpp", "numpy", "rich", "RestrictedPython", "jedi", "mcp"]
    code = f"import sys, semobj; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_every_public_name_exists():
    assert all(getattr(semobj, name) for name in semobj.__all__)
