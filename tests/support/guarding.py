"""Lessons with guards, and code for them to find."""

from afterwit.model.changes import Create
from afterwit.model.checks import Check, Pin
from afterwit.model.guards import Guard
from afterwit.model.nodes import Lesson
from afterwit.model.records import new_id
from afterwit.text.cleaning import fenced

BAD, GOOD = "requests.get(url)", "requests.get(url, timeout=5)"
TIMEOUT = Guard(language="python", pattern="requests.get($URL)", bad=(BAD,), good=(GOOD,))
POSTING = Guard(
    language="python", pattern="requests.post($URL)", bad=("requests.post(u)",), good=(GOOD,)
)
_DIFF = f"--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-page = {BAD}\n+page = {GOOD}\n"


def approved_lesson(memory, *guards, **fields):
    told = {"title": "Calls hang", "rule": "Give a timeout.", "state": "approved"} | fields
    memory._store.commit(
        [Create(key := new_id(Lesson), Lesson(guards=guards, **told))], action="remember"
    )
    return key


def fixed_lesson(memory):
    pin = Pin(project="local/shop", before="a" * 40, after="b" * 40, tests=("test_slow",))
    fix = {"prevention": fenced(_DIFF, "diff"), "source_id": pin.after, "check": Check(pin=pin)}
    return approved_lesson(memory, **fix)


def guards_of(memory, lesson_id):
    return memory.show(lesson_id).stored.record.guards


def shop(folder, code=f"import requests\npage = {BAD}\n"):
    (folder := folder / "shop").mkdir()
    (folder / "shop.py").write_text(code)
    return folder
