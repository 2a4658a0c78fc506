"""Reading the text files that users write."""

import codecs
from collections.abc import Iterator
from pathlib import Path


class RunnerError(Exception):
    """A failure with a message for the user."""


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yields the number and text of each line that is neither blank nor a comment."""
    data = path.read_bytes()
    # Windows PowerShell writes UTF-16 when output is redirected.
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    for number, line in enumerate(data.decode(encoding, errors="replace").splitlines(), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line.rstrip()
