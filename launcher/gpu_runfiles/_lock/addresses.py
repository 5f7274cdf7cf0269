"""Keeps credentials out of locks and messages."""

import re

# A password with a bare / ? or #; any other login; a query, as it may sign.
_CREDENTIALS = (
    (re.compile(r"(?<=://)[^/\s:@\[]*:(?!\d*/)[^\s@]*@"), "@"),
    (re.compile(r"(?<=://)[^/\s]*@"), ""),
    (re.compile(r"(://[^\s?]*)\?[^\s)'\"]*"), r"\1"),
)


def without_credentials(text: str) -> str:
    for pattern, replacement in _CREDENTIALS:
        text = pattern.sub(replacement, text)
    return text


def without_conda_token(text: str) -> str:
    """Only for conda's addresses: to any other server, /t/WORD is a folder."""
    return re.sub(r"(https?://[^/\s]+)/t/[^/\s]+", r"\1", text)
