"""Writing files so that they appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(
    *paths: str | os.PathLike[str], keeping: Iterable[str | None] = ()
) -> Iterator[list[Path]]:
    """Yield a draft for each path, and put them all in place if the block ends without an error.

    Otherwise the old files stay as they were, and folders made for the new ones are removed.
    `keeping` lists the inputs, which are never replaced.
    """
    targets = [Path(path).resolve() for path in paths]
    inputs = [Path(path) for path in keeping if path and Path(path).exists()]
    for target in targets:
        if target.exists() and any(map(target.samefile, inputs)):
            raise ValueError(f"writing {target} would overwrite the input; choose another output")
        if target.exists() and not target.is_file():
            raise ValueError(f"{target} exists and is not a plain file; choose another name")
        if file := next((folder for folder in target.parents if folder.is_file()), None):
            raise ValueError(f"{file} is a file, not a folder; choose another output")
    folders = {folder for target in targets for folder in target.parents if not folder.exists()}
    drafts = [target.with_name(f".{os.urandom(6).hex()}.part") for target in targets]
    try:
        for draft in drafts:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()  # a folder that cannot be written fails before the work
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            if target.exists():
                draft.chmod(target.stat().st_mode)  # a private file stays private
            draft.replace(target)
    except BaseException as error:
        for leftover in [*drafts, *sorted(folders, reverse=True)]:
            with suppress(OSError):
                leftover.rmdir() if leftover in folders else leftover.unlink()
        if isinstance(error, OSError) and str(error.filename or ".part").endswith(".part"):
            error.filename = os.path.commonpath(targets)  # the user never chose the draft's name
        raise
