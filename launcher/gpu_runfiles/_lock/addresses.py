"""Keeps credentials out of locks and messages."""

import re

# A user and password; a conda token; a query, which may be a signature.
_CREDENTIALS = (
    (re.compile(r"(?<=://)[^/\s]*@"), ""),
    (re.compile(r"(https?://[^/\s]+)/t/[^/\s]+"), r"\1"),
    (re.compile(r"(://[^\s?]*)\?[^\s)'\"]*"), r"\1"),
)


def without_credentials(text: str) -> str:
    for pattern, replacement in _CREDENTIALS:
        text = pattern.sub(replacement, text)
    return text
