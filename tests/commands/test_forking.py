"""Work done on the second core gives what it would have given here."""

import os
import shutil
import threading

import pytest

from catalog_gen import forking
from catalog_gen.forking import MANY_RECORDS, meanwhile
from support.errors import rules, succeeded
from support.projects import ROOT, edit, run, snapshot, write_overlay


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1})
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    monkeypatch.setattr(forking, "is_allowed", True)


def test_only_slow_work_leaves_this_process():
    with (
        meanwhile(os.getpid, records=MANY_RECORDS) as slow,
        meanwhile(os.getpid, records=1) as quick,
    ):
        assert slow() != os.getpid() == quick()


def test_an_error_is_raised_here_and_printed_nowhere(capfd):
    with meanwhile(lambda: 1 / 0, records=MANY_RECORDS) as result, pytest.raises(ZeroDivisionError):
        result()
    assert capfd.readouterr().err == ""


def test_a_worker_that_dies_costs_only_time():
    parent = os.getpid()
    with meanwhile(lambda: os.getpid() == parent or os._exit(9), records=MANY_RECORDS) as result:
        assert result() is True


def test_a_library_never_forks_its_caller(monkeypatch):
    monkeypatch.setattr(forking, "is_allowed", False)
    with meanwhile(os.getpid, records=MANY_RECORDS) as result:
        assert result() == os.getpid()


@pytest.fixture
def varied(tmp_path):
    """It has qualifiers, flat spellings, derived and closed gates, and composites."""
    root, shards = tmp_path / "project", ["conversion_float", "mbarrier", "descriptor"]
    write_overlay(root, [f"{name}.toml" for name in shards])
    for name in shards:
        shutil.copy(ROOT / f"overlay/{name}.toml", root / "overlay")
    return root


def on_one_and_two_cores(monkeypatch, work):
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())
    alone = work("one")
    assert not forks
    monkeypatch.setattr(forking, "MANY_RECORDS", 1)
    shared = work("two")
    assert forks
    return alone, shared


def test_the_output_is_the_same_on_two_cores(varied, unproved, tmp_path, monkeypatch):
    def output(name):
        succeeded(run(varied, "generate", "--emit", "tables,python", "--out", tmp_path / name))
        return snapshot(tmp_path / name)

    alone, shared = on_one_and_two_cores(monkeypatch, output)
    assert alone == shared


def test_the_errors_are_the_same_on_two_cores(varied, monkeypatch):
    edit(varied / "overlay/mbarrier.toml", "\nflat = [", '\nflat = ["mbarrier.none", ')
    alone, shared = on_one_and_two_cores(monkeypatch, lambda _: run(varied, "check"))
    assert "unknown-spelling" in rules(shared)
    assert alone.stderr == shared.stderr
