"""The manual's links lead somewhere, and its commands and Python parse."""

import ast
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from parttrack.cli.app import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = get_command(build_app()).commands

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def tokens(page):
    for block in MarkdownIt().enable("table").parse(page.read_text("utf-8")):
        yield block
        yield from block.children or ()


def anchors(page):
    """As GitHub makes them from the headings."""
    found = list(tokens(page))
    titles = [found[n + 1].content for n, one in enumerate(found) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def command_lines(code):
    """The words after each `parttrack` that starts a command."""
    pattern = r"(?:^|[\s/])parttrack +([a-z][^\n|>&]*)"
    lines = re.findall(pattern, code.replace("\\\n", " "))
    return [shlex.split(line, comments=True) for line in lines]


@every_page
def test_links_resolve(page):
    links = [one.attrGet("href") or one.attrGet("src") for one in tokens(page)]
    for link in filter(None, links):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@every_page
def test_code_parses(page):
    for one in tokens(page):
        if one.type == "fence" and one.info == "python":
            ast.parse(one.content)
        elif one.type == "fence" and one.info == "sh":
            for name, *arguments in command_lines(one.content):
                COMMANDS[name].make_context(name, arguments)
        elif one.type == "code_inline":  # may be a part of a command, so only its flags count
            for name, *arguments in command_lines(one.content):
                known = {flag for option in COMMANDS[name].params for flag in option.opts}
                assert {word for word in arguments if word.startswith("--")} <= known | {"--help"}


def test_commands_are_found_wherever_they_stand():
    code = 'ssh h parttrack ui a  # why\nbin/parttrack track "b c" \\\n -o d > e\ncd parttrack\n'
    assert command_lines(code) == [["ui", "a"], ["track", "b c", "-o", "d"]]
