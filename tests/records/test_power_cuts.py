"""Killing a process does not test a power cut: these fail, or discard, the writes themselves."""

import errno
import itertools
import os
import stat

import pytest

from dentpi.files import sha256
from dentpi.records.store import ExamStore
from records.making import measured, workflow


def an_exam(exams):
    """Yields after each acknowledged step. Keys make it safe to start over."""
    exam_id = exams.begin("A17", key=sha256(b"begin")).id
    yield
    for key in (b"first", b"second"):
        exams.capture(exam_id, measured, sha256(key))
        yield
    exams.finish(exam_id)
    yield


def steps_in(folder):
    store = ExamStore(folder)
    assert store.damage == []
    assert len(store.entries()) <= 1
    return sum(1 + entry.readings + (entry.state == "pending") for entry in store.entries())


class SyncedOnly:
    """A disk that keeps a file's content, or a folder's names, only as they were at its last fsync."""

    def __init__(self, root):
        self.root, self.kept, self.held_open = root, {}, []

    def fsync(self, descriptor):
        self.held_open.append(os.dup(descriptor))  # so that no inode number is used twice
        inode = os.fstat(descriptor).st_ino
        path = next(path for path in (self.root, *self.root.rglob("*")) if path.stat().st_ino == inode)
        if path.is_file():
            self.kept[inode] = path.read_bytes()
            return
        names = {child.name: child.stat() for child in path.iterdir()}
        moved = {child.st_ino for child in names.values()}  # a journal keeps a rename whole
        for other, old in self.kept.items():
            if isinstance(old, dict):
                self.kept[other] = {name: child for name, child in old.items() if child.st_ino not in moved}
        self.kept[inode] = names

    def after_a_cut(self, target, inode=None):
        target.mkdir()
        for name, child in self.kept.get(inode or self.root.stat().st_ino, {}).items():
            if stat.S_ISDIR(child.st_mode):
                self.after_a_cut(target / name, child.st_ino)
            else:
                (target / name).write_bytes(self.kept.get(child.st_ino, b""))
        return target


def test_a_cut_at_any_moment_keeps_all_that_was_acknowledged(tmp_path, monkeypatch):
    disk, cuts, acknowledged = SyncedOnly(tmp_path / "live"), [], 0

    def cut():
        cuts.append((disk.after_a_cut(tmp_path / f"cut-{len(cuts)}"), acknowledged))

    disk.root.mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: (disk.fsync(descriptor), cut()))
        for _ in an_exam(workflow(ExamStore(disk.root))):
            acknowledged += 1
            cut()
    for descriptor in disk.held_open:
        os.close(descriptor)
    assert len(cuts) > 20
    for folder, steps in cuts:
        assert steps_in(folder) in (steps, steps + 1)


@pytest.mark.parametrize("restart", [False, True])
def test_whichever_write_fails_a_retry_gives_one_whole_exam(tmp_path, monkeypatch, restart):
    def failing(function, calls, nth):
        def call(*arguments):
            if next(calls) == nth:
                raise OSError(errno.ENOSPC, "No space left on device")
            return function(*arguments)

        return call

    monkeypatch.setattr(os, "fsync", lambda _: None)
    for nth in itertools.count():
        folder, calls = tmp_path / str(nth), itertools.count()
        exams = workflow(ExamStore(folder))
        try:
            with monkeypatch.context() as patch:
                for name in ("fsync", "rename", "replace"):
                    patch.setattr(os, name, failing(getattr(os, name), calls, nth))
                list(an_exam(exams))
            break
        except OSError:
            list(an_exam(workflow(ExamStore(folder)) if restart else exams))
        assert steps_in(folder) == 4
    assert nth > 20
