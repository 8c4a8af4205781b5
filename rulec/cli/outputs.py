"""What a command may overwrite. Commands ask before their long work, so that a refusal costs nothing."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rulec.rules import rulefile
from rulec.rules.errors import RulecError

STANDARD_INPUT = 0


def check(outputs: Iterable[Path], inputs: Iterable[str | Path | None], *, force: bool) -> None:
    """Refuse an output that cannot be written and, without `force`, an input or an edited rule file."""
    sources = [source for source in inputs if source]
    for path in outputs:
        _require_writable(path)
        if force or not path.is_file():
            continue
        if any(same_file(path, source) for source in sources):
            raise _refusal(path, "is also an input of this command")
        if _is_rule_file(path):
            protect_edits(path)


def protect_edits(path: Path) -> None:
    """Refuse to lose a file that is anything but a rule file as rulec wrote it."""
    with suppress(RulecError):
        if not path.is_file() or not path.stat().st_size or not rulefile.is_edited(rulefile.read_text(path)):
            return
    raise _refusal(path, "was written or edited by hand")


def same_file(path: Path, source: str | Path) -> bool:
    """By identity on disk, which sees through links, other spellings and `< path`."""
    try:
        return os.path.samestat(
            path.stat(), os.fstat(STANDARD_INPUT) if source == "-" else Path(source).stat()
        )
    except OSError:
        return False


def _is_rule_file(path: Path) -> bool:
    with suppress(RulecError):
        return path.suffix.lower() == ".toml" or bool(rulefile.load(path))
    return False


def _require_writable(path: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # raises for a loop of links, which `exists` takes for an absent file
    if path.is_dir():
        raise RulecError(f"{path} must be a file to write, but is a folder. Give a file's name.")
    if path.exists() and not path.is_file():
        return  # a pipe or a device
    folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
    if not folder.is_dir():
        raise RulecError(f"{folder} must be a folder to write in, but is a file. Choose another output.")
    if not os.access(folder, os.W_OK):
        raise RulecError(f"{folder} must be writable, but is not. Choose another output.")


def _refusal(path: Path, reason: str) -> RulecError:
    return RulecError(f"{path} {reason}, so it stays as it is. Choose another output, or pass --force.")
