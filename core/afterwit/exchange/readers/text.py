"""Text from files, and the small cuts that every reader makes in it."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from afterwit.exchange.readers import limits
from afterwit.model.errors import BadInput

TITLE_CHARACTERS = 200

_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "utf_16_le", "utf_16_be"]
_SAMPLE_BYTES = 16 * limits.MEGABYTE
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
# Nearly any bytes decode as Windows-1252, but its languages never give these: whole words outside
# ASCII, a symbol inside a word, Shift-JIS's lead bytes, or UTF-8's accents.
_NOT_WESTERN = re.compile(
    rb"[\x81-\x84\x86-\x90\x98-\x9f\xa1-\xaa\xac-\xba\xbc-\xff]{3,}"
    rb"|(?<=[A-Za-z])[\xa3\xa5\xb3\xb9\xbe\xbf]+[a-z]|(?:[\x82\x83][@-\xfc]){2,}"
    rb"|[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x9e][\x80-\xbf]"
)
_ASCII = bytes(range(128))
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+(?=[^a-z\s])")


def lines_of(path: Path) -> Iterator[str]:
    """The lines of a text file, each ending in a plain newline, without a byte-order mark."""
    encoding = encoding_of(path)
    with path.open(encoding=encoding) as file:
        try:
            while line := file.readline(limits.WHOLE_FILE_BYTES):
                yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise BadInput(
                f"it starts as {encoding} text but does not go on that way. Save it as UTF-8."
            ) from error


def text_of(path: Path) -> str:
    return tidy("".join(lines_of(path)))


def tidy(text: str) -> str:
    """Without the differences that cannot be seen: split accents, no-break spaces, line ends."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    whole = text.encode(errors="replace").decode()  # JSON and YAML can spell half a character
    return unicodedata.normalize("NFC", whole).replace("\xa0", " ")


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(min(_SAMPLE_BYTES, path.stat().st_size))
    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n")]
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    # The library's own ranking can prefer Windows-1252 for UTF-8 that is full of symbols.
    for match in sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding)):
        start = str(match)[:4096]
        if match.encoding == "cp1252" and not _is_western(sample):
            break
        if match.encoding.endswith(("_le", "_be")) and b"\0" not in sample:
            break  # half of all byte strings decode as UTF-16
        if len(_CONTROL.findall(start)) <= 2 + len(start) // 20:
            return match.encoding
    raise BadInput("it is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")


def _is_western(sample: bytes) -> bool:
    foreign = b"".join(_NOT_WESTERN.findall(sample))
    return len(foreign.translate(None, _ASCII)) * 4 <= len(sample.translate(None, _ASCII))


def plain_words(text: str) -> str:
    """Lower-case words without accents or punctuation, by which names are compared."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'’]", "", decomposed)))


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(" ".join(text.split()))


def shorten(text: str, limit: int) -> str:
    """Cut at a word, and show that something is missing."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    return (kept.rpartition(" ")[0] or kept).rstrip() + "…"


def title_from(text: str) -> str:
    first_line = text.strip().partition("\n")[0]
    return shorten(sentences(first_line)[0], TITLE_CHARACTERS)
