"""The command line's grammar."""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from typing import Any

import veche

# The options of veche.read_table.
_READING: dict[str, dict[str, Any]] = {
    "separator": {"metavar": "CHAR", "help": 'between cells; "tab", or " " for aligned text'},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": 'the decimal mark: "." or ","'},
    "day_first": {"action": BooleanOptionalAction, "help": "the order in dates such as 01/02/2024"},
    "encoding": {"help": "of a text file, such as cp1252"},
    "header": {"action": BooleanOptionalAction, "help": "whether the first line names the columns"},
    "skip_rows": {"type": int, "metavar": "N", "help": "lines above the table"},
    "skip_footer": {"type": int, "metavar": "N", "help": "lines below the table"},
    "sheet": {"metavar": "NAME", "help": "of a workbook"},
    "gaps": {"nargs": "*", "metavar": "TEXT", "help": "more spellings of a missing value"},
}
_LIST: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
_KINDS = ("numeric", "categorical", "date", "identifier", "text")
_MEMBERS = ("etalons", "splitting", "rules", "linear", "forest", "network", "kernel")


def build_parser() -> ArgumentParser:
    """Return the parser for every command."""
    parser = ArgumentParser(prog="veche", description="Cluster analysis by committee.")
    parser.add_argument("--version", action="version", version=f"veche {veche.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, required: str = "FILE") -> ArgumentParser:
        # argparse's own usage has FILE last, where a list such as --ignore's would swallow it.
        usage, description = f"%(prog)s {required} [options]", f"{purpose.capitalize()}."
        return commands.add_parser(name, usage=usage, help=purpose, description=description)

    targeted = "FILE --target COL"

    analyze = command("analyze", "find a table's clusters, and write labels, a report and a model")
    analyze.add_argument("-o", "--output", metavar="DIR", help="default: FILE's name + -clusters")
    analyze.add_argument("--truth", metavar="COL", help="known classes, to compare the result with")
    analyze.add_argument("--dry-run", action="store_true", help="only show how the table is read")

    identify = command(
        "identify", "model a column by a polynomial of the others in each regime", targeted
    )
    identify.add_argument("--target", metavar="COL", required=True, help="the column to predict")
    identify.add_argument("-o", "--output", metavar="DIR", help="default: FILE's name + -model")
    identify.add_argument("--degree", type=_whole, default=2, metavar="N", help="default: 2")
    identify.add_argument(
        "--lags", type=_whole, default=0, metavar="N", help="earlier rows to read, in a time series"
    )

    recognize = command(
        "recognize", "learn to recognize a column's classes from the other columns", targeted
    )
    recognize.add_argument("--target", metavar="COL", required=True, help="the column of classes")
    recognize.add_argument("-o", "--output", metavar="DIR", help="default: FILE's name + -classes")
    recognize.add_argument(
        "--members", **_LIST, metavar="NAME", choices=_MEMBERS, help="default: all of %(choices)s"
    )

    predict = command("predict", "apply a saved model to new rows", "MODEL FILE")
    predict.add_argument("model", metavar="MODEL", help="a model.veche from another command")
    predict.add_argument("file", metavar="FILE", help='the new rows; "-" is standard input')

    consensus = command("consensus", "combine labelings made elsewhere into one")
    consensus.add_argument("file", metavar="FILE", help="a table with one labeling per column")
    methods = ["auto", "synthesis", "kmeans", "coassociation", "bipartite"]
    consensus.add_argument("--method", choices=methods, default="auto", help="default: auto")

    for one in analyze, identify, recognize:
        one.add_argument("file", metavar="FILE", help='the table; "-" is standard input')
        one.add_argument(
            "--type",
            **_LIST,
            metavar="COL=KIND",
            type=_typed_column,
            help=f"overrule a column's kind: {', '.join(_KINDS)}",
        )
        one.add_argument("--json", action="store_true", help="print the result as JSON")
    for one in predict, consensus:
        one.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    for one in analyze, identify, consensus:
        one.add_argument("-k", "--k", type=_count, metavar="N", help="clusters; default: auto")
    for one in analyze, identify, recognize, consensus:
        one.add_argument("--ignore", "--id", **_LIST, metavar="COL", help="columns to leave out")
        one.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    for one in analyze, identify, recognize, predict, consensus:
        one.add_argument("--threads", type=_count, metavar="N", help="default: auto")
        group = one.add_argument_group("reading the file (each is guessed unless given)")
        for name, settings in _READING.items():
            group.add_argument(_flag(name), **settings)
    return parser


def reading_options(options: Namespace) -> dict[str, Any]:
    """Return the keywords for `veche.table.load`."""
    return {name: getattr(options, name) for name in _READING}


def as_flags(message: str) -> str:
    """Respell the keywords that a message suggests, such as ``decimal=','``, as flags."""

    def respell(found: re.Match[str]) -> str:
        name, value = found.groups()
        if value in ("True", "False"):
            return _flag(name if value == "True" else f"no_{name}")
        return f"{_flag(name)} {'alone' if value == '[]' else value.strip('[]')}".rstrip()

    return re.sub(rf"\b({'|'.join(_READING)})=(\[[^]]*\]|'[^']*'|\"[^\"]*\"|\w*)", respell, message)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _count(text: str) -> int | None:
    if text != "auto" and not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is neither a whole number above 0 nor 'auto'")
    return None if text == "auto" else int(text)


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _typed_column(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or kind not in _KINDS:
        raise ArgumentTypeError(f"{text!r} is not COL=KIND, with one of {', '.join(_KINDS)}")
    return name, kind
