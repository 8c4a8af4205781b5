"""Results on standard output, notices and progress on standard error, and users' text harmless on both."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rulec.rules.display import printable

if TYPE_CHECKING:
    from rich.status import Status


def plain(text: str) -> str:
    """`text` with nothing left in it that a terminal would obey, but the line ends."""
    return "\n".join(map(printable, text.split("\n")))


def say(text: str = "") -> None:
    """Print a result for people."""
    _notices.pause()
    print(plain(text))


def emit(content: bytes) -> None:
    """Print a result for programs: UTF-8 with these line ends, whatever the locale."""
    if sys.stdout.isatty():
        _notices.pause()
        print(plain(content.decode()), end="")
    else:
        sys.stdout.buffer.write(content)


def say_styled(text: str) -> None:
    """Print what rich has laid out from plain text."""
    _notices.pause()
    print(text)


@contextmanager
def session() -> Iterator[None]:
    """Show what rulec logs while a command runs."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("rulec")
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(_notices)
    try:
        yield
    finally:
        log.removeHandler(_notices)
        log.setLevel(level)
        _notices.pause()


class _Notices(logging.Handler):
    """A warning is a line that stays. Progress stands beside a spinner, or on lines of its own in a log."""

    spinner: "Status | None" = None

    def emit(self, record: logging.LogRecord) -> None:
        text = plain(record.getMessage())
        if record.levelno < logging.WARNING and sys.stderr.isatty():
            return self._spin(text)
        line = text if record.levelno < logging.WARNING else f"Note: {text}"
        if self.spinner:
            self.spinner.console.out(line, highlight=False)
        else:
            print(line, file=sys.stderr)

    def _spin(self, text: str) -> None:
        from rich.console import Console
        from rich.status import Status
        from rich.text import Text

        if not self.spinner:
            self.spinner = Status("", console=Console(stderr=True), spinner="line")
            self.spinner.start()
        self.spinner.update(Text(text))

    def pause(self) -> None:
        if self.spinner:
            self.spinner.stop()
            self.spinner = None


_notices = _Notices()
