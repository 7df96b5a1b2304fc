"""Requests to the hub. Every one can be repeated."""

import ssl
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import httpx
from pydantic import ValidationError

from dentpi.errors import DentpiError, InputError
from dentpi.files import sha256
from dentpi.findings.exam import MANIFEST, Exam, Receipt, StoredFile
from dentpi.sync import batch
from dentpi.sync.keys import Message, NotAuthenticError, Token
from dentpi.sync.protocol import Offer, Refusal, Reply, Report, Standing, Standings
from dentpi.sync.settings import HubSettings

Read = Callable[[StoredFile], bytes]
BATCH_S = 1.0
_REFUSALS = (409, 410, 413, 422)
_NOT_A_HUB = "The answer did not come from a dentpi hub: check the address, or sign in to this Wi-Fi network"


class LinkError(DentpiError):
    """The hub was not reached, or gave no usable answer."""


class RefusedError(DentpiError):
    """The hub will not take this exam."""


class Sealed(NamedTuple):
    exam: Exam
    manifest: bytes
    read: Read

    def parts(self) -> list[batch.Part]:
        """The manifest comes first."""
        return [batch.Part(self.exam.id, MANIFEST, len(self.manifest), lambda: self.manifest)] + [
            batch.Part(self.exam.id, name, file.size, partial(self.read, file))
            for name, file in self.exam.files.items()
        ]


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
        self._takes_batches, self._bytes_per_s = False, 0.0

    @property
    def batch_bytes(self) -> int:
        """As much as a cut may cost. A file that is larger goes alone."""
        return min(batch.MAX_BATCH_BYTES, int(self._bytes_per_s * BATCH_S)) if self._takes_batches else 0

    def deliver(self, exam: Exam, manifest: bytes, read: Read) -> Receipt:
        head, *files = Sealed(exam, manifest, read).parts()
        standing = self._offer(exam, manifest)
        if standing.missing and self.batch_bytes:
            try:
                standing = self._in_batches(head, [part for part in files if part.name in standing.missing])
            except (LinkError, RefusedError):  # a proxy or a poor link may still pass single files
                standing = self._offer(exam, manifest)
        if standing.missing:
            for part in files:
                if part.name in standing.missing:
                    self._put(f"api/exams/{exam.id}/files/{part.name}", part.read())
            standing = self._offer(exam, manifest)
        return _receipt(standing, exam, manifest)

    def deliver_whole(self, exams: Sequence[Sealed]) -> list[Receipt]:
        """In one request."""
        standings = self._put_batch([part for each in exams for part in each.parts()], manifests=len(exams))
        return [_receipt(one, each.exam, each.manifest) for one, each in zip(standings, exams, strict=True)]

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
        return self._request("GET", f"api/packages/{offer.package}")

    def close(self) -> None:
        self._http.close()

    def _in_batches(self, manifest: batch.Part, files: Sequence[batch.Part]) -> Standing:
        """The manifest goes last, with all that fits: the hub need not read those files again."""
        groups, size, room = [[manifest]], batch.size_of([manifest]), self.batch_bytes
        for part in files:
            if (size := size + batch.size_of([part])) > room:
                groups.append([])
                size = batch.size_of([part])
            groups[-1].append(part)
        for group in groups[1:]:
            self._put_batch(group, manifests=0)
        return self._put_batch(groups[0], manifests=1)[0]

    def _offer(self, exam: Exam, manifest: bytes) -> Standing:
        standing = _parsed(Standing, self._put(f"api/exams/{exam.id}", manifest))
        self._takes_batches = standing.takes_batches
        return standing

    def _put_batch(self, parts: Sequence[batch.Part], *, manifests: int) -> tuple[Standing, ...]:
        answer = self._timed_put(f"api/{batch.PATH}", batch.pieces(parts), batch.size_of(parts))
        if len(standings := _parsed(Standings, answer).exams) != manifests:
            raise LinkError(_NOT_A_HUB)
        return standings

    def _put(self, path: str, content: bytes) -> bytes:
        return self._timed_put(path, [content], len(content))

    def _timed_put(self, path: str, pieces: Iterable[bytes], size: int) -> bytes:
        began_s, known = time.monotonic(), self._bytes_per_s
        self._bytes_per_s = 0.0  # and so it stays if this fails
        answer = self._request("PUT", path, pieces, size)
        taken_s = time.monotonic() - began_s
        # A short request's time is mostly waiting, so it can only show that the link is faster.
        self._bytes_per_s = max(size / taken_s, known if taken_s < BATCH_S else 0.0)
        return answer

    def _request(self, method: str, path: str, pieces: Iterable[bytes] = (), size: int = 0) -> bytes:
        token = Token.read(self._token_file).text  # each time, so that a new token needs no restart
        headers = {"Authorization": f"Bearer {token}", "Content-Length": str(size)}
        try:
            answer = self._http.request(method, path, content=pieces, headers=headers)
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


def _parsed(kind: type[Message], answer: bytes) -> Message:
    try:
        return kind.model_validate_json(answer)
    except ValidationError:
        raise LinkError(_NOT_A_HUB) from None


def _receipt(standing: Standing, exam: Exam, manifest: bytes) -> Receipt:
    if standing.receipt is None or not standing.receipt.covers(exam.id, sha256(manifest)):
        raise LinkError("The hub gave no receipt for what was sent: look at the hub's log")
    return standing.receipt


def _trust(ca_file: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise InputError(f"{ca_file} is not a readable PEM certificate: correct hub.ca_file") from None
