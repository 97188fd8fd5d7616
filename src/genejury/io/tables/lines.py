"""Text as lines and fields, without a copy of the whole."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]

# Stands for a separator inside quotes, so that a line can then be split at every separator.
HIDDEN = "\x1f"
_OPENING_BYTES = 2**17
_BLANK = re.compile(rb'[ \t,;"\x1a]*|```\w*|"?sep=."?[,;\t]*')
_MAY_BE_BLANK = frozenset(b' \t,;"\x1a`s')
_QUOTED_CELL = re.compile(rb'(?:(?<![^,;\t\r\n])|(?<=, ))"(?:[^"\t]|"")*+"(?![^,;\t\r\n])')
_ANY_QUOTED = re.compile(rb'"[^"]*"')


@dataclass(eq=False)
class Lines:
    """UTF-8 text, the spans of its lines that are not blank, and its separator."""

    name: str
    data: bytes
    spans: list[Span]
    separator: str = "\t"
    unit: str = "line"

    @classmethod
    def of(cls, name: str, data: bytes, separator: str | None = None) -> "Lines":
        lines = cls(name, data, _spans(data))
        lines.separator = separator or find_separator(lines.texts(lines.some_spans()))
        return lines

    @classmethod
    def opening(cls, name: str, data: bytes) -> "Lines":
        """The first lines of a text: whole ones, or else the start of the very first."""
        if len(data) <= _OPENING_BYTES:
            return cls.of(name, data)
        end = max(data.rfind(mark, 0, _OPENING_BYTES) for mark in (b"\n", b"\r"))
        return cls.of(
            name, data[: end + 1] or data[:_OPENING_BYTES].decode(errors="ignore").encode()
        )

    def by_tabs(self) -> "Lines":
        """Prose above a table can make commas seem the separator."""
        return replace(self, separator="\t") if b"\t" in self.data else self

    def texts(self, spans: Iterable[Span]) -> list[bytes]:
        return [self.data[start:end] for start, end in spans]

    def some_spans(self) -> list[Span]:
        """A few lines from all over the text: the opening ones, and fewer if they are long."""
        spans = self.spans
        most = max(4, min(60, 2**18 * len(spans) // (len(self.data) + 1)))
        return spans[: most // 2] + spans[most // 2 :: 1 + 2 * len(spans) // most]

    def place(self, span: Span) -> str:
        ends = (self.data.count(end, 0, span[0]) for end in (b"\n", b"\r"))
        return f"{self.unit} {max(ends) + 1}"

    def plain(self, span: Span) -> bytes:
        """The line with its quotes resolved, so that each separator in it parts two fields."""
        line = self.data[span[0] : span[1]]
        separator = self.separator.encode()
        if separator == b" ":
            line = line.replace(b"\t", b" ").strip()
            line = _quoted_field(separator).sub(_hide_spaces, line) if b'"' in line else line
            return b" ".join(line.split()).replace(b"\x1e", b"")
        if (end := line.rfind(b'"') + 1) == 0:
            return line
        quoted = separator + line[:end] + (line[end : end + 1] or separator)
        inside = quoted.split(b'"')[1::2]
        simple = quoted.count(separator + b'"') == len(inside) == quoted.count(b'"' + separator)
        if simple and separator not in b"".join(inside):
            return line.replace(b'"', b"")
        return _quoted_field(separator).sub(lambda match: _unquote(match, separator), line)

    def fields(self, span: Span) -> list[str]:
        line = self.plain(span).decode()
        cells = line.split(self.separator)
        if HIDDEN in line:
            cells = [cell.replace(HIDDEN, self.separator) for cell in cells]
        return list(map(str.strip, cells))

    def padded(self, width: int, needed: int = 1) -> "Lines":
        """Fill up the lines that have the `needed` fields, but not the empty ones after those."""
        separator, parts, done = self.separator.encode(), [], 0
        is_plain = separator != b" " and b'"' not in self.data
        for span in self.spans:
            found = 1 + (
                self.data.count(separator, *span) if is_plain else self.plain(span).count(separator)
            )
            if needed <= found < width and span[1] < len(self.data):
                parts += [self.data[done : span[1]], separator * (width - found)]
                done = span[1]
        if not parts:
            return self
        data = b"".join([*parts, self.data[done:]])
        return replace(self, data=data, spans=_spans(data))


@cache
def _quoted_field(separator: bytes) -> re.Pattern[bytes]:
    """A whole field in quotes; a quote anywhere else (5" UTR) is an ordinary character."""
    end = re.escape(separator)
    padding = b"" if separator == b" " else b" *"
    return re.compile(rb'(?<![^%s])%s"((?:[^"]|"")*+)"%s(?![^%s])' % (end, padding, padding, end))


def _unquote(match: re.Match[bytes], separator: bytes) -> bytes:
    return match[1].replace(b'""', b'"').replace(separator, HIDDEN.encode())


def _hide_spaces(match: re.Match[bytes]) -> bytes:
    return _unquote(match, b" ") or b"\x1e"  # holds an empty field's place among the spaces


def _spans(data: bytes) -> list[Span]:
    """Where each record starts and ends. A quoted cell may run over several lines."""
    spans, size, find = [], len(data), data.find
    returns, quotes = b"\r" in data, b'"' in data
    start, newline, resume = 0, -1, 0
    while resume < size:
        if newline < resume and (newline := find(b"\n", resume)) < 0:
            newline = size
        end = newline
        if returns and (early := find(b"\r", resume, end)) >= 0:
            end = early
        if quotes and data.count(b'"', start, data.rfind(b'"', start, end) + 1) % 2:
            cells = _QUOTED_CELL.finditer(data, start, min(size, end + 2**15))
            cell = next((cell for cell in cells if cell.end() > end), None)
            if cell and cell.start() < end:
                resume = cell.end()
                if resume < size:
                    continue
                end = size
        if end > start and not (
            data[start] in _MAY_BE_BLANK and _BLANK.fullmatch(data, start, end)
        ):
            spans.append((start, end))
        start = resume = end + 1
    return spans


def find_separator(lines: list[bytes]) -> str:
    """The separator that parts most lines into the same number of fields."""
    lines = [line for line in lines if not line.startswith(b"#")] or lines
    lines = [_ANY_QUOTED.sub(b"x", line) for line in lines]
    agreeing = {}
    for separator in "\t;,| ":
        mark = separator.encode()
        counts = Counter(
            len(line.split()) - 1 if separator == " " else line.count(mark) for line in lines
        )
        counts.pop(0, None)
        if 2 * counts.total() >= len(lines) > 0:
            # One less is the header that R writes.
            agreeing[separator] = max(counts[n] + min(1, counts[n - 1]) for n in counts)
    if "\t" in agreeing:
        return "\t"
    # Names hold bars and spaces, so these part fields only in every line, the header too.
    for separator in "| ":
        if agreeing.get(separator, 0) < len(lines) - (len(lines) > 8) * 2:
            agreeing.pop(separator, None)
    usual = [separator for separator in ";," if separator in agreeing]
    return max(usual or agreeing or "\t", key=lambda separator: agreeing.get(separator, 0))
