"""Keeps credentials out of locks and messages."""

import re

# A password with a bare / ? or #; any other login; a conda token; a query, as it may sign.
_CREDENTIALS = (
    (re.compile(r"(?<=://)[^/\s:@\[]*:(?!\d*/)[^\s@]*@"), "@"),
    (re.compile(r"(?<=://)[^/\s]*@"), ""),
    (re.compile(r"(https?://[^/\s]+)/t/[^/\s]+"), r"\1"),
    (re.compile(r"(://[^\s?]*)\?[^\s)'\"]*"), r"\1"),
)


def without_credentials(text: str) -> str:
    for pattern, replacement in _CREDENTIALS:
        text = pattern.sub(replacement, text)
    return text
