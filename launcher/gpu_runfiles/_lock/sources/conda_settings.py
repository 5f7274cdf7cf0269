"""Where conda's clients are set up to find a channel."""

import os
from pathlib import Path

import rattler
import yaml
from rattler.exceptions import InvalidChannelError

from gpu_runfiles._formats.errors import UserError

# From the weakest to the strongest.
_SETTINGS_FILES = ("/etc/conda/.condarc", "~/.config/conda/.condarc", "~/.condarc", "~/.mambarc")


def channel_address(channel: str) -> str:
    """Returns the address of a channel that is given by name or by address."""
    if "://" in channel:
        return channel
    alias = None
    for name in (*_SETTINGS_FILES, os.environ.get("CONDARC", "")):
        file = Path(name).expanduser()
        if file.is_file():
            try:
                alias = (yaml.safe_load(file.read_bytes()) or {}).get("channel_alias", alias)
            except (yaml.YAMLError, AttributeError):
                raise UserError(f"{file} is not YAML with `key: value` lines. Fix it.") from None
    alias = os.environ.get("CONDA_CHANNEL_ALIAS", alias)
    try:
        address = f"{alias.rstrip('/')}/{channel}" if alias else rattler.Channel(channel).base_url
    except InvalidChannelError:
        raise UserError(f"{channel!r} is no channel. Give its name or its address.") from None
    return address.rstrip("/")
