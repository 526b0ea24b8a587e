"""The manual's examples run, and its links, command lines and Python names exist."""

import inspect
import re
import shlex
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

import nasnoise_bench as nb
from nasnoise_bench.cli.app import app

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


def test_the_query_tutorial(follow):
    assert "content hash" in follow(DOCS / "tutorials/query.md", shell=True)


def test_the_replay_tutorial(follow):
    assert re.search("search +independent +test", follow(DOCS / "tutorials/replay.md", shell=True))


def test_the_generate_tutorial_and_reading_its_table(follow):
    printed = follow(DOCS / "tutorials/generate.md", shell=True)
    assert "10 trained, 15 skipped" in printed
    assert "2 of 2 rows retrain to the same bits" in printed
    follow(DOCS / "table-format.md")


def test_the_analyse_tutorial(follow):
    printed = follow(DOCS / "tutorials/analyse.md", shell=True)
    assert re.findall(r"Verdict +(\w+)", printed) == ["better", "undecided"]


# The other pages' blocks need real scans or PyTorch, or draw a whole table's report.
@pytest.mark.parametrize("name", ["query", "search", "space", "statistics"])
def test_python_in_the_reference(follow, name):
    follow(DOCS / f"{name}.md")


def test_python_on_importing_and_exporting(follow):
    levels = {"lr": [0.01, 0.1], "depth": [2, 3, 4], "seed": [0, 1, 2], "epoch": [10, 20, 30]}
    runs = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    runs.assign(val_acc=runs.index * 0.37 % 1).to_csv("runs.csv", index=False)
    follow(DOCS / "import-export.md")


def test_python_in_the_dataset_card(follow, monkeypatch):
    monkeypatch.chdir(ROOT)
    follow(ROOT / "tables/README.md")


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


@cache
def reference():
    """For each module, its (name, signature) pairs. `.x` in a row belongs to the row's name."""
    modules = {}
    for node in nodes(parsed(DOCS / "api.md"), "heading", "tbody"):
        if node.tag == "h2":
            entries = modules.setdefault(plain_text(node), [])
        for row in nodes(node, "tr"):
            names, mentions = ([c.content for c in nodes(cell, "code_inline")] for cell in row)
            entries += [re.fullmatch(r"([\w.]+)(\(.*\))?", name).groups() for name in names]
            entries += [(names[0] + name, None) for name in mentions if name.startswith(".")]
    return modules


@pytest.fixture(scope="module")
def instances():
    bench = nb.load("hippocampus-core")
    return {"bench": bench, "evaluator": bench.evaluator()}


def members(owner):
    return {*dir(owner), *getattr(owner, "__annotations__", ())}


def written_signature(function):
    """Without annotations and `self`, and with ... for a default that is a function."""
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()
    ]
    text = str(inspect.Signature([p for p in parameters if p.name != "self"]))
    return re.sub("<function .*?>", "...", text).replace("'", '"')


def test_the_api_reference_has_every_public_name(instances):
    found = ROOT.glob("nasnoise_bench/**/__init__.py")
    packages = [".".join(file.parent.relative_to(ROOT).parts) for file in found]
    for module in {*packages, *reference()}:
        listed = {name for name, _ in reference().get(module, ())}
        assert set(getattr(import_module(module), "__all__", ())) - listed == set(), module

    (benchmark,) = type(instances["bench"]).__bases__
    public = {f"bench.{name}" for name in members(benchmark) if not name.startswith("_")}
    assert public - {name for name, _ in reference()["nasnoise_bench"]} == set()


@pytest.mark.parametrize("module_name", reference())
def test_the_api_reference_is_true(module_name, instances):
    module = import_module(module_name)
    scope = instances | {n: getattr(module, n) for n in getattr(module, "__all__", dir(module))}
    for name, signature in reference()[module_name]:
        first, *rest = name.split(".")
        assert first in scope, name
        assert set(rest) <= members(scope[first]), name
        target = reduce(lambda owner, member: getattr(owner, member, None), rest, scope[first])
        if signature or inspect.isfunction(target) or inspect.ismethod(target):
            assert signature == written_signature(target), name
