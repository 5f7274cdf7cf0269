"""Reads https://, http:// and file:// addresses, with logins and a bounded retry."""

import base64
import http.client
import netrc
import os
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock.addresses import without_credentials
from gpu_runfiles._lock.progress import Meter, say

MIB = 1024 * 1024
STALL_SECONDS = 30.0
#: The waits between attempts.
PAUSES = (0.5, 2.0)

T = TypeVar("T")


class NotFoundError(UserError):
    """The server says that there is no such file, or that it won't show one."""


class _BadAnswerError(Exception):
    pass


def read(address: str, limit: int, *, html: bool = False) -> bytes:
    return stream(address, lambda chunks: b"".join(capped(chunks, limit, address)), html=html)


def capped(chunks: Iterator[bytes], limit: int, title: str) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise UserError(f"{title} is over the limit of {limit // MIB} MiB. Check the address.")
        yield chunk


def stream(address: str, consume: Callable[[Iterator[bytes]], T], *, html: bool = False) -> T:
    """Gives the content to `consume`, from its start again on each attempt."""
    shown = without_credentials(address)
    pauses = list(PAUSES)
    while True:
        try:
            with _open(address) as response:
                return consume(_chunks(response, html=html))
        except urllib.error.HTTPError as error:
            error.close()
            cause = f"HTTP {error.code}"
            if error.code < 500 and error.code not in (408, 429):
                raise _refusal(shown, error.code) from None
        except (ValueError, http.client.InvalidURL):
            # The exception's own text may quote a piece of the password.
            raise UserError(
                f"{shown} is no valid address. Start it with https://, http:// or file:///, and"
                " percent-encode special characters in a password."
            ) from None
        except (OSError, http.client.HTTPException, _BadAnswerError) as error:
            cause = str(getattr(error, "reason", error))
            if address.startswith("file:"):
                raise NotFoundError(f"can't read {shown}: {cause}. Check the address.") from None
        if not pauses:
            raise UserError(
                f"can't read {shown} in {len(PAUSES) + 1} attempts: {cause}."
                " Check the address, the network and any proxy."
            )
        say(f"  {shown}: {cause}. Trying again.")
        time.sleep(pauses.pop(0))


def _refusal(shown: str, status: int) -> UserError:
    remedy = "Check the address."
    if status in (401, 403):
        remedy = "Check the address, and the login in it or in .netrc."
    # Object stores answer 403 for a file that doesn't exist.
    kind = NotFoundError if status in (403, 404, 410) else UserError
    return kind(f"can't read {shown}: HTTP {status}. {remedy}")


def _chunks(response: Any, *, html: bool) -> Iterator[bytes]:
    promised = response.headers.get("Content-Length", "")
    meter = Meter(int(promised) if promised.isdecimal() else None)
    while chunk := response.read(MIB):
        is_page = chunk[:100].lstrip().lower().startswith((b"<!doctype", b"<html", b"<head"))
        if is_page and not html and not meter.done:
            raise _BadAnswerError("the answer is an HTML page, perhaps a proxy's or a login's")
        meter.add(len(chunk))
        yield chunk
    if meter.total is not None and meter.done < meter.total:
        raise _BadAnswerError(f"the answer ended after {meter.done} of {meter.total} bytes")


def _open(address: str) -> Any:
    parts = urlsplit(address)
    if parts.scheme not in ("https", "http", "file"):
        raise ValueError(parts.scheme)
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(bare, headers={"User-Agent": "gpu-runfiles"})
    return urllib.request.build_opener(_Login(address)).open(request, timeout=STALL_SECONDS)


class _Login(urllib.request.BaseHandler):
    """Picks the login for each request of a chain of redirects, so none reaches another server."""

    def __init__(self, address: str) -> None:
        self._given = urlsplit(address)

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        given, asked = self._given, urlsplit(request.full_url)
        origins = {(each.scheme, each.hostname, each.port) for each in (given, asked)}
        login = None
        if given.username is not None and len(origins) == 1:
            login = f"{unquote(given.username)}:{unquote(given.password or '')}"
        elif asked.scheme in (given.scheme, "https"):
            login = _netrc_login(asked.hostname or "", default=len(origins) == 1)
        if login:
            token = base64.b64encode(login.encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        return request

    https_request = http_request


def _netrc_login(host: str, *, default: bool) -> str | None:
    file = os.path.expanduser(os.environ.get("NETRC") or "~/.netrc")
    try:
        hosts = netrc.netrc(file).hosts
    except FileNotFoundError:
        return None
    except (netrc.NetrcParseError, OSError, UnicodeError):
        # The parser's own message may quote a password.
        raise UserError(f"can't read {file}. Write `machine HOST login A password B`.") from None
    entry = hosts.get(host) or (hosts.get("default") if default else None)
    return f"{entry[0]}:{entry[2]}" if entry else None
