"""Models that the hub publishes: fetched, verified, self-tested, and put in use between exams."""

import logging
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, get_args

from pydantic import Field

from dentpi.errors import DentpiError
from dentpi.files import sync_folder, write_durably
from dentpi.findings.base import Record
from dentpi.records.exam_folder import sha256
from dentpi.sync import self_test
from dentpi.sync.hooks import Hooks
from dentpi.sync.parcels import unpack
from dentpi.sync.protocol import ModelKind, Offer
from dentpi.sync.state import StateFile

log = logging.getLogger(__name__)

RULES_FILE = "rules.toml"


class _State(Record):
    format_version: Literal[1] = 1
    wanted: dict[ModelKind, Offer] = Field(default_factory=dict)
    active: dict[ModelKind, Offer] = Field(default_factory=dict)
    previous: dict[ModelKind, Offer] = Field(default_factory=dict)
    rejected: dict[str, str] = Field(default_factory=dict)  # why, by package


class FetchedModels:
    def __init__(self, hooks: Hooks) -> None:
        self._hooks, self._folder = hooks, hooks.data_dir / "models"
        self._state = StateFile(self._folder / "state.json", _State)
        self._lock = threading.Lock()

    @property
    def problems(self) -> dict[str, str]:
        return self._state.now.rejected

    def resume(self) -> None:
        """After a start. Rules need nothing: the probe keeps its own."""
        with self._lock:
            for offer in (self._state.now.active.get("gums"), self._state.now.previous.get("gums")):
                if offer is None or not self._takes("gums") or self._try("gums", offer):
                    break
                self._state.change(active=_with(self._state.now.active, "gums", None))
                self._reject(offer, None)  # it passed before, so the card spoilt it: fetch it again
                shutil.rmtree(self._folder / offer.package, ignore_errors=True)

    def want(self, offers: Sequence[Offer], fetch: Callable[[Offer], bytes]) -> None:
        with self._lock:
            wanted = {offer.kind: offer for offer in offers if self._takes(offer.kind)}
            offered = {offer.package for offer in wanted.values()}
            rejected = {package: why for package, why in self.problems.items() if package in offered}
            self._state.change(wanted=wanted, rejected=rejected)
        for offer in wanted.values():
            if offer.package not in rejected and not (self._folder / offer.package).exists():
                self._keep(offer, fetch(offer))

    def switch(self) -> bool:
        """Only between exams. Says whether anything changed."""
        with self._lock:
            before = self._state.now
            for kind in get_args(ModelKind):
                offer = before.wanted.get(kind)
                is_ready = offer is None or (self._folder / offer.package).exists()
                if self._takes(kind) and is_ready and offer != before.active.get(kind):
                    self._try(kind, offer)
            if self._state.now == before:
                return False
            self._remove_unused()
            return True

    def _takes(self, kind: ModelKind) -> bool:
        return (self._hooks.use_gum_model if kind == "gums" else self._hooks.use_rules) is not None

    def _keep(self, offer: Offer, package: bytes) -> None:
        if sha256(package) != offer.package:
            raise DentpiError(f'The model "{offer.basis.name}" changed on its way: it will be fetched again')
        with self._lock:
            partial = self._folder / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            for name, content in unpack(package).items():
                write_durably(partial / name, content)
            partial.rename(self._folder / offer.package)
            sync_folder(self._folder)

    def _try(self, kind: ModelKind, offer: Offer | None) -> bool:
        if offer and offer.package in self.problems:
            return False
        # Written first, so that a model that kills the process is not tried at every start.
        self._reject(offer, "the station stopped while testing it")
        try:
            self._use(kind, offer)
        except Exception as error:  # a runtime may raise anything, and the old model is still in use
            reason = str(error)[:300] if isinstance(error, DentpiError) else type(error).__name__
            self._reject(offer, reason)
            log.warning("A model from the hub failed its test, and is not in use. %s", reason)
            return False
        self._reject(offer, None)
        state = self._state.now
        if offer != state.active.get(kind):
            previous = _with(state.previous, kind, state.active.get(kind))
            self._state.change(active=_with(state.active, kind, offer), previous=previous)
        return True

    def _use(self, kind: ModelKind, offer: Offer | None) -> None:
        folder: Path | None = self._folder / offer.package if offer else None
        if kind == "rules" and self._hooks.use_rules:
            content = (folder / RULES_FILE).read_bytes() if folder else None
            if offer and content is not None and sha256(content) != offer.basis.sha256:
                raise DentpiError("Its file is damaged: withdraw it, and publish it again")
            self._hooks.use_rules(None if content is None else content.decode())
        elif self._hooks.use_gum_model:
            if offer and folder and not self_test.agree(self_test.gum_answers(folder), offer.self_test):
                raise DentpiError(
                    "Its self-test differs from the hub's: give both the same version of dentpi"
                )
            self._hooks.use_gum_model(folder)

    def _reject(self, offer: Offer | None, reason: str | None) -> None:
        if offer:
            others = {package: why for package, why in self.problems.items() if package != offer.package}
            note = {offer.package: f"{offer.basis.name}: {reason}"} if reason else {}
            self._state.change(rejected=others | note)

    def _remove_unused(self) -> None:
        state = self._state.now
        used = {
            offer.package for held in (state.wanted, state.active, state.previous) for offer in held.values()
        }
        for folder in self._folder.iterdir():
            if folder.is_dir() and folder.name not in used:
                shutil.rmtree(folder)


def _with(offers: dict[ModelKind, Offer], kind: ModelKind, offer: Offer | None) -> dict[ModelKind, Offer]:
    return {other: old for other, old in offers.items() if other != kind} | ({kind: offer} if offer else {})
