import doctest
import pkgutil
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import veche

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(veche.__path__, "veche.")
    if "_native" not in module.name and "__main__" not in module.name
]

pytestmark = pytest.mark.any_cpu


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert doctest.testmod(import_module(name)).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_commands_run(page, veche, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for language, block in re.findall(r"^```(python|console)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        for command in re.findall(r"^\$ veche (.*)", block, re.M):
            status, _, messages = veche(*shlex.split(command, comments=True))
            assert status == 0, messages


def test_the_readme_shows_what_its_first_command_prints(veche, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    pattern = r"/veche (analyze .*?)\n```\s*```text\n(.*?) +\.\.\.\n"
    command, shown = re.search(pattern, PAGES[0].read_text("utf-8"), re.S).groups()
    assert veche(*command.split())[1].startswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)[^)\s]*\)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link
