"""Every hog here ends by itself well above its limit, so a broken limit harms nothing."""

import threading
import uuid

import psutil
import pytest

from afterwit import BadInput
from afterwit.api.runs import Job, Limits, RunStatus
from tests.support.checks import LONG_WAIT

MB = 2**20


def survivors(mark):
    found = [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())]
    return psutil.wait_procs(found, timeout=10)[1]


def test_endless_loop_times_out(machine):
    result = machine.run("timeout 40 sh -c 'trap \"\" INT; while :; do :; done'", {"seconds": 0.3})
    assert (result.status, result.timed_out, result.exit_code) == (RunStatus.TIMED_OUT, True, 137)


def test_endless_output_is_cut_off(machine):
    result = machine.run(f"yes | head -c 100000000; {LONG_WAIT}", {"output_bytes": 50_000})
    assert result.status is RunStatus.OUTPUT_LIMIT
    assert len(result.stdout) == 50_000


def test_memory_is_counted_over_all_processes(machine):
    # No single one of them passes the limit.
    hog = f"(head -c 40000000 /dev/zero; {LONG_WAIT}) | tail -c 40000000 >/dev/null &"
    result = machine.run(f"{hog * 4} wait", {"memory_bytes": 100 * MB})
    assert result.status is RunStatus.MEMORY_LIMIT


def test_too_many_processes_end_the_run(machine):
    result = machine.run(f"for n in $(seq 60); do {LONG_WAIT} & done; wait", {"processes": 20})
    assert result.status is RunStatus.PROCESS_LIMIT


@pytest.mark.parametrize(
    "script",
    [
        "head -c 30000000 /dev/zero >one",
        f"for n in $(seq 30); do head -c 1000000 /dev/zero >/tmp/$n; done; {LONG_WAIT}",
    ],
    ids=["one file", "many files"],
)
def test_filling_the_disk_ends_the_run(machine, script):
    assert machine.run(script, {"disk_bytes": 5 * MB}).status is RunStatus.DISK_LIMIT
    assert not list(machine.temp.iterdir())


def test_writing_into_a_lent_folder_counts_against_the_disk_limit(machine):
    (machine.project / ".git").mkdir()
    for number in range(150):
        (machine.project / ".git" / str(number)).touch()
    result = machine.run(
        "for n in $(seq 10); do head -c 1000000 /dev/zero >.git/$n; done", {"disk_bytes": 5 * MB}
    )
    assert result.status is RunStatus.DISK_LIMIT or "read-only" in result.notes[0]


def test_background_child_ends_with_the_command(machine):
    mark = uuid.uuid4().hex
    child = f"setsid sh -c 'touch up; {LONG_WAIT}; :' {mark}"
    result = machine.run(f"{child} & until [ -e up ]; do sleep 0.01; done; echo done")
    assert (result.status, result.stdout) == (RunStatus.PASSED, "done\n")
    assert not survivors(mark)


def test_folders_without_permissions_are_removed(machine):
    assert machine.run("mkdir -p a/b && touch a/b/c && chmod 0 a/b a").passed
    assert not list(machine.temp.iterdir())


@pytest.mark.parametrize("bare", [False, True])
def test_stop_ends_the_whole_tree(memory, bare):
    mark, stop = uuid.uuid4().hex, threading.Event()
    script = f"setsid sh -c 'echo up; {LONG_WAIT}; :' {mark} & wait"
    job = Job(command=("sh", "-c", script), bare=bare)
    result = memory.runs.execute(job, on_output=lambda *_: stop.set(), stop=stop)
    assert (result.status, result.stdout) == (RunStatus.STOPPED, "up\n")
    assert not survivors(mark)


def test_output_that_is_no_text_is_kept_readable(memory):
    result = memory.runs.execute(Job(command=("printf", r"a\000b\377é")))
    assert result.stdout == "a\ufffdb\ufffdé"


@pytest.mark.parametrize(
    "job",
    [
        Job(command=()),
        Job(command=("echo", "a\0b")),
        Job(command=("true",), limits=Limits(seconds=float("nan"))),
        Job(command=("true",), limits=Limits(disk_bytes=0)),
    ],
)
def test_senseless_job_is_refused(memory, job):
    with pytest.raises(BadInput):
        memory.runs.run(job)
