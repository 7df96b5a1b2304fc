"""Requests to the hub. An exam goes file by file, and every step can be repeated."""

import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import httpx
from pydantic import ValidationError

from dentpi.errors import DentpiError, InputError
from dentpi.findings.exam import Exam, Receipt, StoredFile
from dentpi.records.exam_folder import sha256
from dentpi.sync.keys import NotAuthenticError, Token
from dentpi.sync.protocol import Offer, Refusal, Reply, Report, Standing
from dentpi.sync.settings import HubSettings

_REFUSALS = (409, 410, 413, 422)
_NOT_A_HUB = "The answer did not come from a dentpi hub: check the address, or sign in to this Wi-Fi network"


class LinkError(DentpiError):
    """The hub was not reached, or gave no usable answer."""


class RefusedError(DentpiError):
    """The hub will not take this exam."""


class HubClient:
    def __init__(self, settings: HubSettings) -> None:
        if settings.url is None or settings.token_file is None:
            raise InputError("No hub is set: give --hub and --hub-token-file")
        self._token_file = settings.token_file
        has_tls = settings.url.scheme == "https"  # the settings allow plain HTTP only on loopback
        self._http = httpx.Client(
            base_url=str(settings.url),
            timeout=settings.timeout_s,
            verify=_trust(settings.ca_file) if settings.ca_file else has_tls,
            trust_env=has_tls,  # no proxy may see what is not encrypted
        )

    def deliver(self, exam: Exam, manifest: bytes, read: Callable[[StoredFile], bytes]) -> Receipt:
        standing = self._offer(exam, manifest)
        if standing.missing:
            for name, file in exam.files.items():
                if name in standing.missing:
                    self._put(f"api/exams/{exam.id}/files/{name}", read(file))
            standing = self._offer(exam, manifest)
        if standing.receipt is None or not standing.receipt.covers(exam.id, sha256(manifest)):
            raise LinkError("The hub gave no receipt for what was sent: look at the hub's log")
        return standing.receipt

    def deliver_locked(self, exam_id: UUID, parcel: bytes) -> None:
        with suppress(ValidationError):
            if Receipt.model_validate_json(self._put(f"api/parcels/{exam_id}", parcel)).exam_id == exam_id:
                return
        raise LinkError(_NOT_A_HUB)

    def report(self, report: Report) -> Reply:
        try:
            signed = self._put("api/report", report.model_dump_json().encode())
            return Token.read(self._token_file).verified(Reply, signed)
        except NotAuthenticError:
            raise LinkError(_NOT_A_HUB) from None

    def package(self, offer: Offer) -> bytes:
        return self._request("GET", f"api/packages/{offer.package}", None)

    def close(self) -> None:
        self._http.close()

    def _offer(self, exam: Exam, manifest: bytes) -> Standing:
        try:
            return Standing.model_validate_json(self._put(f"api/exams/{exam.id}", manifest))
        except ValidationError:
            raise LinkError(_NOT_A_HUB) from None

    def _put(self, path: str, content: bytes) -> bytes:
        return self._request("PUT", path, content)

    def _request(self, method: str, path: str, content: bytes | None) -> bytes:
        token = Token.read(self._token_file).text  # each time, so that a new token needs no restart
        try:
            answer = self._http.request(
                method, path, content=content, headers={"Authorization": f"Bearer {token}"}
            )
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise LinkError(
                    "The hub's certificate is not trusted: check this station's clock, and hub.ca_file"
                ) from None
            raise LinkError(f"Cannot reach the hub ({error or 'timed out'}): check the network") from None
        if answer.is_success:
            return answer.content
        with suppress(ValidationError):
            detail = Refusal.model_validate_json(answer.content).detail[:300]
            raise (RefusedError if answer.status_code in _REFUSALS else LinkError)(detail)
        if answer.is_redirect:
            raise LinkError(_NOT_A_HUB)
        raise LinkError(f"The hub answered with HTTP {answer.status_code}: check its address and its log")


def _trust(ca_file: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise InputError(f"{ca_file} is not a readable PEM certificate: correct hub.ca_file") from None
