"""The manual's examples run, and its links and commands exist, and its reference is whole."""

import doctest
import inspect
import json
import re
import runpy
import shlex
from enum import Enum
from functools import cache, reduce
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from typer.main import get_command

import write_tables
from nasnoise_bench.cli.app import app
from nasnoise_bench.store import shipped_names

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "tables/README.md", *sorted(DOCS.rglob("*.md"))]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def parsed(page):
    return SyntaxTreeNode(MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")))


def nodes(parent, *types):
    return [node for node in parent.walk() if node.type in types]


def plain_text(parent):
    return "".join(node.content for node in nodes(parent, "text", "code_inline"))


def lines_of(code):
    return code.content.replace("\\\n", " ").splitlines()


@pytest.fixture
def follow(nasnoise, tmp_path, monkeypatch):
    """Runs a page's Python blocks, and with `shell` all others too. Gives the commands' output."""
    monkeypatch.chdir(tmp_path)

    def run(page, shell=False):
        blocks = [b for b in nodes(parsed(page), "fence") if shell or b.info == "python"]
        assert blocks
        namespace, printed = {"__name__": "__main__"}, ""
        for block in blocks:
            if block.info == "python":
                # Padded, so that a traceback shows the page's own lines.
                exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)
                continue
            for line in lines_of(block):
                program, *arguments = shlex.split(line, comments=True)
                assert program == "nasnoise", line
                outcome = nasnoise(*arguments)
                assert outcome.code == 0, f"{line}\n{outcome.err}"
                printed += outcome.out
        return printed

    return run


def test_the_readme_shows_what_its_command_prints(nasnoise):
    command, shown, *_ = nodes(parsed(ROOT / "README.md"), "fence")
    outcome = nasnoise(*shlex.split(command.content.rpartition("bin/nasnoise ")[2]))
    assert re.search("search +independent +test", shown.content)
    assert shown.content in outcome.out


def test_the_readme_s_python_prints_five_trainings(follow, capsys):
    follow(ROOT / "README.md")
    assert len({float(line) for line in capsys.readouterr().out.split()}) == 5


def test_the_leaderboard_s_page_shows_what_it_writes():
    assert write_tables.main(["--check", "leaderboard"]) == 0


def test_the_query_tutorial(follow):
    assert "content hash" in follow(DOCS / "tutorials/query.md", shell=True)


def test_the_replay_tutorial(follow):
    assert re.search("search +independent +test", follow(DOCS / "tutorials/replay.md", shell=True))


def test_the_generate_tutorial_and_reading_its_table(follow):
    printed = follow(DOCS / "tutorials/generate.md", shell=True)
    assert "10 trained, 15 skipped" in printed
    assert "2 of 2 rows retrain to the same bits" in printed
    follow(DOCS / "table-format.md")


def test_the_tutorial_on_hyperparameters(follow):
    printed = follow(DOCS / "tutorials/hyperparameters.md", shell=True)
    assert "40 trained" in printed and "+learning_rate=" in printed.partition("nasnoise train")[2]


def test_the_analyse_tutorial(follow):
    printed = follow(DOCS / "tutorials/analyse.md", shell=True)
    assert re.findall(r"Verdict +([a-z]+)", printed) == ["better", "undecided"]
    assert re.search(r"All +50 .* better", printed)


# The other pages' blocks need real scans or PyTorch, or draw a whole table's report.
@pytest.mark.parametrize("name", ["query", "search", "own-searchers", "space"])
def test_python_in_the_reference(follow, name):
    follow(DOCS / f"{name}.md")


@pytest.mark.parametrize("name", ["import-export", "statistics"])
def test_python_on_a_user_s_results(follow, name):
    levels = {"lr": [0.01, 0.1], "depth": [2, 3, 4], "seed": [0, 1, 2], "epoch": [10, 20, 30]}
    runs = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    runs.assign(val_acc=runs.index * 0.37 % 1).to_csv("runs.csv", index=False)
    follow(DOCS / f"{name}.md")


def test_python_in_the_dataset_card(follow, monkeypatch):
    monkeypatch.chdir(ROOT)
    follow(ROOT / "tables/README.md")


@pytest.mark.parametrize("name", shipped_names())
def test_the_scans_of_each_shipped_table_are_cited(name):
    citations = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert re.search(rf"scope: The scans behind .*{name}", citations)


def anchors(page):
    """As GitHub makes them."""
    slugs = [
        re.sub(r"[^\w -]", "", plain_text(heading).lower()).replace(" ", "-")
        for heading in nodes(parsed(page), "heading")
    ]
    return {f"{slug}-{n}" if n else slug for slug in slugs for n in range(slugs.count(slug))}


def broken_links(page):
    for node in nodes(parsed(page), "link", "image"):
        link = urlsplit(node.attrs.get("href", node.attrs.get("src")))
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and unquote(link.fragment) not in anchors(target)):
            yield link.geturl()


@each_page
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@cache
def root_command():
    return get_command(app)


def unknown_words(command, words):
    """The subcommands and options that do not exist. `fit|validate` names two subcommands."""
    if words and hasattr(command, "commands") and not words[0].startswith("-"):
        for name in words[0].split("|"):
            known = command.commands.get(name)
            yield from unknown_words(known, words[1:]) if known else [name]
        return
    options = {"--help"}.union(*(p.opts + p.secondary_opts for p in command.params))
    used = re.findall(r"(?<![^\s\[(|])--?[A-Za-z][\w-]*", " ".join(words))
    yield from (option for option in used if option not in options)


def unknown_usage(page):
    for code in nodes(parsed(page), "fence", "code_inline"):
        for line in lines_of(code):
            for call in re.split(r"(?<![\w.-])nasnoise ", line)[1:]:
                words = takewhile(lambda word: word not in ("&&", "|", ";", "#"), call.split())
                yield from unknown_words(root_command(), list(words))


@each_page
def test_commands_and_options_exist(page):
    assert list(unknown_usage(page)) == []


def test_the_checks_notice_mistakes(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b`?\n[1](#a-b) [2](#c) ![3](gone.png) `nasnoise tables show|drop T`\n"
        "```sh\nbin/nasnoise query T A --setup cv \\\n  --fast && ls -l\n```\n"
    )
    assert list(broken_links(page)) == ["#c", "gone.png"]
    assert list(unknown_usage(page)) == ["drop", "--fast"]


PUBLIC = runpy.run_path(str(DOCS / "hooks/reference.py"))["public_names"](
    (DOCS / "api.md").read_text(encoding="utf-8")
)
# Their __all__ serves other packages.
PRIVATE_PACKAGES = {"nasnoise_bench.formats.results", "nasnoise_bench.search.python_searchers"}
MAIN_NAMES = {
    "nasnoise_bench": "load replay leaderboard",
    "nasnoise_bench.benchmark": "Benchmark.query",
    "nasnoise_bench.evaluator": "Evaluator.train",
    "nasnoise_bench.search": "optimize",
    "nasnoise_bench.analysis": "rank_correlation compare compare_cases rank_models",
    "nasnoise_bench.formats": "load_results",
}
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SOURCES = sorted((ROOT / "src/nasnoise_bench").rglob("*.py"))


def module_of(file):
    return ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")


def find(module, name):
    return reduce(getattr, name.split("."), import_module(module))


@cache
def source_tree():
    """The package as mkdocstrings reads it, with the docstrings of constants and stubs."""
    import griffe

    return griffe.load("nasnoise_bench", search_paths=[ROOT / "src"], allow_inspection=False)


def docstring(module, name):
    owner = find(module, name.partition(".")[0])
    home = owner.__module__ if callable(owner) else module
    found = source_tree().modules_collection[f"{home}.{name}"].docstring
    return found.value if found else ""


def described(text):
    """The entries of a Google-style docstring's sections."""
    return set(re.findall(r"^ {4}\**(\w+)(?: \(.*\))?:", text, re.MULTILINE))


def test_the_reference_has_every_public_name():
    listed = [find(module, name) for module, names in PUBLIC.items() for name in names]
    listed += map(import_module, PUBLIC)
    packages = {module_of(file) for file in SOURCES if file.name == "__init__.py"}
    for module in packages - PRIVATE_PACKAGES | PUBLIC.keys():
        for name in getattr(import_module(module), "__all__", ()):
            assert any(find(module, name) is other for other in listed), f"{module}.{name}"


def test_the_reference_keeps_what_the_first_release_made_public():
    released = json.loads((ROOT / "tests/released/format-1/names.json").read_text())
    lacking = []
    for place in set(released) - {"nasnoise_bench:analysis"}:
        spelt = place.replace(":bench.", ".benchmark:Benchmark.")
        module, name = spelt.replace(":evaluator.", ":Evaluator.").split(":")
        owner, _, member = name.partition(".")
        members = PUBLIC[module][owner]
        if member and member not in {*members, *described(docstring(module, owner))}:
            lacking.append(place)
    assert not lacking, sorted(lacking)


@pytest.mark.parametrize("module", PUBLIC)
def test_the_reference_describes_each_name_and_its_arguments(module):
    lacking = {}
    for owner, members in PUBLIC[module].items():
        for name in owner, *(f"{owner}.{member}" for member in members):
            target, text = find(module, name), docstring(module, name)
            if isinstance(target, Enum):
                continue
            # Users do not build a class without arguments in its docstring.
            called = callable(target) and ("Args:" in text or not inspect.isclass(target))
            arguments = set(inspect.signature(target).parameters) - {"self"} if called else set()
            if not text or arguments - described(text):
                lacking[name] = arguments - described(text)
    assert lacking == {}


@pytest.mark.parametrize("module", MAIN_NAMES)
def test_the_reference_has_examples_of_the_main_names(module):
    assert [n for n in MAIN_NAMES[module].split() if ">>> " not in docstring(module, n)] == []


@pytest.mark.parametrize(
    "module", [module_of(file) for file in SOURCES if ">>> " in file.read_text(encoding="utf-8")]
)
def test_the_examples_of_the_reference_run(module, tmp_path, monkeypatch):
    finder = doctest.DocTestFinder()
    runner = doctest.DocTestRunner(verbose=False, optionflags=DOCTEST_FLAGS)
    for example in finder.find(import_module(module)):
        (folder := tmp_path / example.name).mkdir()
        monkeypatch.chdir(folder)
        runner.run(example)
    assert runner.tries > 0 and runner.failures == 0
