"""Every function of the C API has a scenario in tests/c/faults, which tries to break it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def names(pattern, folder, suffix):
    text = "".join(path.read_text() for path in (ROOT / folder).rglob(suffix))
    return set(re.findall(pattern, text))


def test_every_public_function_has_a_scenario():
    declared = names(r"\nVECHE_API [^(]*\b(veche_\w+)\(", "include", "*.h")
    called = names(r"\b(veche_\w+)\(", "tests/c/faults", "*.[ch]")
    assert "veche_kmeans" in declared
    assert declared - called == set()
