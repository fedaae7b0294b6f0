"""The package keeps to docs/architecture.md and to pyproject.toml."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "seqcrf"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
LAYERS = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
ENTRY_POINTS = {"__init__", "__main__"}
REQUIRED = {"numpy", "numba", "scipy", "click"}
EXTRAS = {"matplotlib", "dask", "distributed"}


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {*map(name_of, PACKAGE.rglob("*.py"))}


def imports(node, lazy=False):
    """Each module imported below this node, and whether that waits until it is used."""
    lazy = lazy or getattr(node, "is_lazy", False)
    if isinstance(node, ast.Import):
        yield from ((each.name, lazy) for each in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        for name in (f"{node.module}.{each.name}" for each in node.names):
            yield name if name in MODULES else node.module, lazy
    for child in ast.iter_child_nodes(node):
        yield from imports(child, lazy or isinstance(node, ast.FunctionDef))


IMPORTS = [
    (path, module, lazy)
    for path in PACKAGE.rglob("*.py")
    for module, lazy in imports(ast.parse(path.read_bytes()))
]


def test_the_layout_lists_every_part_once():
    assert sorted(LAYERS) == sorted(set(map(layer_of, PACKAGE.rglob("*.py"))) - ENTRY_POINTS)


def test_imports_point_only_upward():
    downward = set()
    for path, module, _ in IMPORTS:
        top, _, rest = module.partition(".")
        if top == "seqcrf" and layer_of(path) not in ENTRY_POINTS:
            allowed = LAYERS[: LAYERS.index(layer_of(path)) + 1]
            if rest.partition(".")[0] not in allowed:
                downward.add((path.relative_to(PACKAGE).as_posix(), module))
    assert not downward


def test_no_files_import_each_other_even_through_others():
    needs = {name: set() for name in MODULES}
    for path, module, _ in IMPORTS:
        needs[name_of(path)] |= {module} & MODULES
    assert set(TopologicalSorter(needs).static_order()) == MODULES


def test_the_tests_mirror_the_package():
    folders = {path.parent.name for path in (ROOT / "tests").glob("*/test_*.py")}
    assert folders <= {*LAYERS, "bench"}


def test_only_the_four_dependencies_are_imported_apart_from_lazy_extras():
    declared = {re.match(r"[\w-]+", each)[0] for each in PROJECT["project"]["dependencies"]}
    assert declared == REQUIRED
    allowed = {"seqcrf", "llvmlite", *REQUIRED, *sys.stdlib_module_names}  # Numba brings llvmlite
    strays = [
        (path, module)
        for path, module, lazy in IMPORTS
        if module.partition(".")[0] not in (allowed | EXTRAS if lazy else allowed)
        and (path.stem, module.partition(".")[0]) != ("spacy_component", "spacy")  # spaCy loads it
    ]
    assert not strays


def test_pyproject_lists_the_packages_on_disk():
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in PACKAGE.rglob("*.py")}
    assert sorted(PROJECT["tool"]["setuptools"]["packages"]) == sorted(folders | {"seqcrf.data"})


def test_the_reference_and_the_fast_code_meet_only_in_the_audit():
    allowed = ("seqcrf.reference", "numpy", *sys.stdlib_module_names)
    for path, module, _ in IMPORTS:
        if layer_of(path) == "reference":
            assert any(f"{module}.".startswith(f"{each}.") for each in allowed), (path, module)
        elif layer_of(path) != "audit":
            assert not module.startswith("seqcrf.reference"), (path, module)
