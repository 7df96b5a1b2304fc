"""The [hub] section of a station's configuration."""

import ipaddress
from pathlib import Path
from typing import Self

from pydantic import Field, HttpUrl, field_validator, model_validator

from dentpi.findings.base import Settings


class HubSettings(Settings):
    url: HttpUrl | None = None
    token_file: Path | None = None
    ca_file: Path | None = None  # for a hub whose certificate no public authority signed
    timeout_s: float = Field(default=30.0, gt=0)
    longest_wait_s: float = Field(default=15.0, gt=0)  # between tries while the hub is out of reach

    @field_validator("url")
    @classmethod
    def _is_private(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.scheme != "https" and not _is_loopback(url.host or ""):
            raise ValueError("exams leave this machine only over TLS, so give an https:// address")
        if url and (url.username or url.query or url.fragment):
            raise ValueError("give the hub's plain address, with no user name, ? or #")
        return url

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.url is None) != (self.token_file is None):
            raise ValueError("give both the address (--hub) and the token file (--hub-token-file)")
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
