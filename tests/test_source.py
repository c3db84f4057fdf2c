"""Rules about the source and the manual that no linter checks."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE_ROOTS = ("judge", "problems", "solutions", "tools")


def test_no_class_name_is_defined_twice():
    files_by_name = defaultdict(list)
    for path in (path for root in SOURCE_ROOTS for path in (ROOT / root).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files_by_name[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}


def test_every_file_that_the_manual_names_exists():
    missing = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text("utf-8")
        links = [page.parent / target for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text)]
        paths = re.findall(
            r"`((?:judge/gissa|tools/gissa|solutions/gissa|problems/gissa|tests/)[\w./]+)`", text
        )
        missing += [(page.name, path) for path in [*links, *map(ROOT.joinpath, paths)] if not path.exists()]
    assert missing == []


def anchors_of(page):
    """GitHub makes an anchor of each heading in this way."""
    text = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.+)", text, flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_to_a_heading_finds_it():
    missing = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
            if anchor not in anchors_of(page.parent / target if target else page):
                missing.append((page.name, target, anchor))
    assert missing == []


def test_the_changelog_opens_with_the_version_that_the_command_prints(gissa):
    newest = re.search(r"^## (.+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), flags=re.MULTILINE)[1]
    assert gissa("--version").stdout.split()[-1] == newest
