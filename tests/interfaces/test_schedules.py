"""Job files, cron strings and history. None of this needs a database."""

import sqlite3
from datetime import UTC, datetime, timedelta

import pytest

import gdb_ext as gx
from gdb_ext.jobs.daemon import next_run
from gdb_ext.jobs.file import read_jobs
from gdb_ext.jobs.history import History
from gdb_ext.jobs.schedule import Schedule
from tests.interfaces.test_cli import cli

JOB = '[[job]]\nname = "Zoë"\nprocedure = "dominating-set"\nschedule = "0 3 * * 1"\nwrite = "hub"\n'


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("0 3 * * 1", "2027-01-05T00:00+01", ["01-11 03:00+0100", "01-18 03:00+0100"]),
        ("0 0 13 * 5", "2027-01-05T00:00+01", ["01-08 00:00+0100", "01-13 00:00+0100"]),
        ("0 0 * * 7", "2027-01-05T00:00+01", ["01-10 00:00+0100"]),
        ("@daily", "2027-01-05T00:00+01", ["01-06 00:00+0100"]),
        ("30 2 * * *", "2027-03-28T00:00+01", ["03-28 03:00+0200", "03-29 02:30+0200"]),
        ("30 2 * * *", "2027-10-31T00:00+02", ["10-31 02:30+0200", "11-01 02:30+0100"]),
        ("30 2 * * *", "2027-10-31T02:10+01", ["11-01 02:30+0100"]),
        ("30 * * * *", "2027-10-31T02:00+02", ["10-31 02:30+0200", "10-31 02:30+0100", "10-31 03:30+0100"]),
    ],
)
def test_cron_strings_mean_what_they_do_in_crontab(text, start, expected):
    schedule, moment = Schedule(text, "Europe/Oslo"), datetime.fromisoformat(start)
    assert [(moment := schedule.after(moment)).strftime("%m-%d %H:%M%z") for _ in expected] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOB.replace("dominating-set", "dominating_set"), "Did you mean 'dominating-set'"),
        (JOB + "options = { timelimit = 5 }", "Did you mean 'time_limit'"),
        (JOB + 'graph = { labels = ["A"] }', "Did you mean 'node_labels'"),
        (JOB + 'graph = { key = "hub" }', "is the key"),
        (JOB + 'timezone = "Oslo"', "no timezone 'Oslo'"),
        (JOB + 'reference_query = "RETURN 1"', "densest job"),
        (JOB + JOB, "same name"),
        (JOB.replace("0 3", "0 0 3"), "five fields"),
        (JOB.replace("0 3", "0 25"), "bad hour"),
        (JOB.replace('write = "hub"', ""), "Name the property"),
        (JOB.replace('name = "Zoë"', ""), "name is missing"),
        (JOB.replace("dominating-set", "densest"), "Give reference"),
        (JOB.replace('"hub"', "hub"), "line 5"),
        ("", "no [[job]]"),
    ],
)
def test_a_wrong_file_is_refused_before_anything_runs(tmp_path, text, message):
    (tmp_path / "jobs.toml").write_text(text, encoding="utf-8")
    assert message in cli("jobs", "run", tmp_path / "jobs.toml", code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "jobs.toml").write_text(JOB, encoding=encoding, newline="\r\n")
    assert "Zoë" in cli("jobs", "list", tmp_path / "jobs.toml").stdout


def test_missed_and_interrupted_runs_are_due(tmp_path):
    (tmp_path / "jobs.toml").write_text(JOB, encoding="utf-8")
    file, now = read_jobs(tmp_path / "jobs.toml"), datetime.now(UTC) + timedelta(seconds=1)
    job, history, later = file.job("Zoë"), History(file.history), now + timedelta(days=30)
    assert next_run(job, history, later) > later
    run = history.start("Zoë")
    assert next_run(job, history, now) <= now
    history.finish(run, "succeeded", 1, "", None)
    assert now < next_run(job, history, now) == next_run(job, history, later) < later


@pytest.mark.parametrize(
    ("pragma", "message"), [("user_version = 2", "newer"), ("application_id = 0", "not a gdb-ext")]
)
def test_a_history_of_another_kind_is_left_alone(tmp_path, pragma, message):
    History(tmp_path / "h").start("a")
    sqlite3.connect(tmp_path / "h").execute(f"PRAGMA {pragma}")
    before = (tmp_path / "h").read_bytes()
    with pytest.raises(gx.InputError, match=message):
        History(tmp_path / "h").start("a")
    assert (tmp_path / "h").read_bytes() == before
