import dataclasses
import re
from pathlib import Path

import pytest
import reference
from typer.testing import CliRunner

import kgstore
from kgstore.cli.app import create_app

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("name", "text"), reference.pages().items(), ids=lambda value: value[:12])
def test_the_reference_is_current(name, text):
    assert (reference.FOLDER / name).read_text(encoding="utf-8") == text, "Run: make reference"


def test_every_public_field_is_described():
    classes = [c for name in kgstore.__all__ if dataclasses.is_dataclass(c := getattr(kgstore, name))]
    described = {f"{c.__name__}.{name}": text for c in classes for name, _, text in reference.fields(c)}
    assert {"Segment.concept", "Concept.key"} <= set(described)
    assert [field for field, text in described.items() if not text] == []


def test_a_comment_is_no_description():
    @dataclasses.dataclass
    class Sample:
        size: int
        """How big."""
        name: "str"  # not shown

    assert reference.fields(Sample) == [("size", "int", "How big."), ("name", "str", "")]


def test_the_help_leads_with_the_everyday_commands():
    commands = [command for name, command in reference.commands() if name.count(" ") == 1]
    assert [command.name for command in commands if not isinstance(command.rich_help_panel, str)] == []
    shown = CliRunner().invoke(create_app(), ["--help"]).output.partition("Options")[2]
    order = ["Everyday commands", "classify", "build", "Terms in texts", "Experimental", "coref"]
    assert sorted(order, key=shown.index) == order


def test_the_first_page_has_every_command():
    page = (ROOT / "docs" / "start.md").read_text(encoding="utf-8")
    assert {name.split()[1] for name, _ in reference.commands()} - set(
        re.findall(r"`([\w-]+)", page)
    ) == set()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
