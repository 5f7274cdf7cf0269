"""Reads https://, http:// and file:// addresses, with logins and a bounded retry."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from typing import IO, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
import tenacity
import truststore
import urllib3
from requests.auth import HTTPBasicAuth

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock.addresses import without_credentials
from gpu_runfiles._lock.progress import Meter, say

MIB = 1024 * 1024
STALL_SECONDS = 30.0
ATTEMPTS = 3
#: The wait after the first attempt. Each is four times the one before.
PAUSE_SECONDS = 0.5

T = TypeVar("T")


class NotFoundError(UserError):
    """The server says that there is no such file, or that it won't show one."""


class _PassingError(Exception):
    """Another attempt may succeed."""


def read(address: str, limit: int, *, html: bool = False) -> bytes:
    return stream(address, lambda chunks: b"".join(capped(chunks, limit, address)), html=html)


def sha256(address: str) -> str:
    def consume(chunks: Iterator[bytes]) -> str:
        digest = hashlib.sha256()
        for chunk in chunks:
            digest.update(chunk)
        return digest.hexdigest()

    if (found := stream(address, consume)) == hashlib.sha256().hexdigest():
        raise UserError(f"{address} is empty. Check the address.")
    return found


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
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_PassingError),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(PAUSE_SECONDS, exp_base=4),
        before_sleep=lambda state: say(
            f"  {shown}: {state.outcome and state.outcome.exception()}. Trying again."
        ),
        reraise=True,
    )

    def attempt() -> T:
        with _open(address, shown) as (content, size):
            return consume(_chunks(content, size, html=html))

    try:
        return retrying(attempt)
    except _PassingError as error:
        raise UserError(
            f"can't read {shown} in {ATTEMPTS} attempts: {error}."
            " Check the address, the network and any proxy."
        ) from None


def _refusal(shown: str, status: int) -> UserError:
    remedy = "Check the address."
    if status in (401, 403):
        remedy = "Check the address, and the login in it or in .netrc."
    # Object stores answer 403 for a file that doesn't exist.
    kind = NotFoundError if status in (403, 404, 410) else UserError
    return kind(f"can't read {shown}: HTTP {status}. {remedy}")


def _chunks(content: IO[bytes], size: str, *, html: bool) -> Iterator[bytes]:
    meter = Meter(int(size) if size.isdecimal() else None)
    while chunk := content.read(MIB):
        is_page = chunk[:100].lstrip().lower().startswith((b"<!doctype", b"<html", b"<head"))
        if is_page and not html and not meter.done:
            raise _PassingError("the answer is an HTML page, perhaps a proxy's or a login's")
        meter.add(len(chunk))
        yield chunk


@contextlib.contextmanager
def _open(address: str, shown: str) -> Iterator[tuple[IO[bytes], str]]:
    """Yields the content, and its size if the server gives one."""
    try:
        if address.startswith("file:"):
            with open(url2pathname(urlsplit(address).path), "rb") as file:
                yield file, ""
            return
        # requests has certificates of its own, and only the system's have a site's.
        truststore.inject_into_ssl()
        # It would prefer .netrc to a login in the address.
        login = requests.utils.get_auth_from_url(address)
        with requests.Session() as session:
            session.headers.update({"User-Agent": "gpu-runfiles", "Accept-Encoding": "identity"})
            auth = HTTPBasicAuth(*map(str.encode, login)) if any(login) else None
            response = session.get(address, auth=auth, stream=True, timeout=STALL_SECONDS)
            if response.status_code >= 500 or response.status_code in (408, 429):
                raise _PassingError(f"HTTP {response.status_code}")
            if not response.ok:
                raise _refusal(shown, response.status_code)
            yield response.raw, response.headers.get("Content-Length", "")
    except ValueError:
        # The exception's own text may quote a piece of the password.
        raise UserError(
            f"{shown} is no valid address. Start it with https://, http:// or file:///, and"
            " percent-encode special characters in a password."
        ) from None
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise _PassingError(_first_cause(error)) from None
    except OSError as error:
        raise NotFoundError(f"can't read {shown}: {error.strerror}. Check the address.") from None


def _first_cause(error: BaseException) -> str:
    """The outer exceptions repeat the address with its query, and Python's names for objects."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
