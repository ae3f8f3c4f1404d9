"""Writing files so that they appear whole and together, or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT = ".veche-draft"
_unsettled: list[Callable[[], None]] = []


@contextmanager
def replacing(
    *paths: str | os.PathLike[str], keeping: Iterable[str | None] = ()
) -> Iterator[list[Path]]:
    """Yield a draft for each path, and put them all in place if the block ends without an error.

    Otherwise the old files stay as they were, and folders made for the new ones are removed.
    `keeping` lists the inputs, which are never replaced. A draft needs no draft of its own.
    """
    targets = [Path(os.path.realpath(path)) for path in paths]
    if all(target.suffix == _DRAFT for target in targets):
        yield targets
        return
    _check(targets, [Path(path) for path in keeping if path and Path(path).exists()])
    folders = {folder for target in targets for folder in target.parents if not folder.exists()}
    drafts = [target.with_name(f".{os.urandom(6).hex()}{_DRAFT}") for target in targets]
    is_written = False

    def settle() -> None:
        """Finish what is left of moving the drafts, or of removing them."""
        for draft, target in zip(drafts, targets, strict=True):
            with suppress(OSError):
                draft.replace(target) if is_written else draft.unlink()
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    _unsettled.append(settle)
    try:
        for draft in drafts:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()  # a folder that cannot be written fails before the work
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            if target.exists():
                draft.chmod(target.stat().st_mode)  # a private file stays private
        is_written = True
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    except OSError as error:
        is_written = False
        if str(error.filename or _DRAFT).endswith(_DRAFT):
            error.filename = os.path.commonpath(targets)  # the user never chose the draft's name
        raise
    finally:
        settle()
        _unsettled.remove(settle)


def settle_drafts() -> None:
    """Leave all the old files or all the new ones, for a process that is about to be killed."""
    for settle in _unsettled:
        settle()


def _check(targets: list[Path], inputs: list[Path]) -> None:
    for target in targets:
        if target.exists() and any(map(target.samefile, inputs)):
            raise ValueError(f"writing {target} would overwrite the input; choose another output")
        if target.exists() and not target.is_file():
            raise ValueError(f"{target} exists and is not a plain file; choose another name")
        if target.exists() and not os.access(target, os.W_OK):
            raise ValueError(f"{target} is read-only; choose another output")
        if file := next((folder for folder in target.parents if folder.is_file()), None):
            raise ValueError(f"{file} is a file, not a folder; choose another output")
