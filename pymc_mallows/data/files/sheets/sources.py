"""The content of a file, as bytes and as text."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.limits import MAX_FILE_BYTES
from pymc_mallows.errors import RankingError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
OTHER_ENCODINGS = [
    Choice({"encoding": encoding}, "if these names are right")
    for encoding in ("cp1252", "cp1250", "cp1251", "cp932")
]
_BYTE_ORDER_MARK = "\ufeff"


class DecodedText(NamedTuple):
    text: str
    is_certain: bool  # false if Windows-1252 was assumed, as a few names cannot confirm it


def read_content(source: object) -> bytes | str:
    """The content of a path or an open file."""
    try:
        if hasattr(source, "read"):
            content = source.read(MAX_FILE_BYTES + 1)
        elif isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            check_file_size(path.stat().st_size)
            content = path.read_bytes()
        else:
            raise RankingError(
                f"read_rankings takes a path or a data frame, not a {type(source).__name__}. "
                "For arrays and lists, use Rankings.from_ranks or Rankings.from_orderings."
            )
    except RankingError:
        raise
    except (OSError, ValueError) as error:
        raise RankingError(f"Cannot read the file: {error}.") from None
    check_file_size(len(content))
    return content


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise RankingError(
            f"The file holds more than the limit of {MAX_FILE_BYTES:,} bytes. Remove the columns "
            "that are not needed, or merge equal rows with a column of counts."
        )


def decode(content: bytes | str, encoding: str | None) -> DecodedText:
    """The text in the given encoding, or else in Unicode or Windows-1252."""
    if isinstance(content, str):
        return DecodedText(text=content.removeprefix(_BYTE_ORDER_MARK), is_certain=True)
    is_certain = True
    if encoding is None:
        # Text in another encoding is hardly ever valid UTF-8, unless it is UTF-16 with its NULs.
        if b"\0" not in content:
            with contextlib.suppress(UnicodeError):
                return decode(content.decode("utf-8-sig"), None)
        encoding = _detect_encoding(content)
        is_certain = "1252" not in encoding
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise ChoiceNeeded(
            f"Cannot read the file as text ({error}). Save it as CSV in UTF-8 or as .xlsx.",
            OTHER_ENCODINGS,
        ) from None
    return DecodedText(text=text.removeprefix(_BYTE_ORDER_MARK), is_certain=is_certain)


def _detect_encoding(content: bytes) -> str:
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"
