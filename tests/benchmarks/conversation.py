"""What review and the inbox cost a reviewer whose team has many lessons and comments.

    python -m tests.benchmarks.conversation [--lessons 10000]

A member shares the lessons through a real server, comments on a fifth of them and assigns 500.
"""

import argparse
import tempfile
from itertools import batched
from pathlib import Path

import numpy as np

from afterwit import Memory
from afterwit.api.review import QueueFilters
from afterwit.model.changes import Create
from afterwit.model.curation import Comment
from afterwit.model.records import new_id
from tests.benchmarks.generalization import mixed_lessons, shown, store, timed
from tests.support.falkor import Server
from tests.support.teams import Crew, share

REPEATS = 9


def prepare(crew, size):
    author, lead = crew.add("Ben"), crew.lead
    lessons = [Create(new_id(type(each)), each) for each in mixed_lessons(size)]
    ids = [change.id for change in lessons]
    for batch in batched(lessons, 500):
        author._store.commit(batch, action="import")
    share(author)
    for batch in batched(ids[::5], 100):
        said = (Comment(about=key, text="Look at this") for key in batch)
        changes = [Create(new_id(Comment), comment) for comment in said]
        author._store.commit(changes, action="comment", scope="team")
    author.review.assign(ids[-500:], "lead")
    author.team.sync()
    lead.team.sync()
    store(lead, [])
    lead.review.counts()
    return ids


def measures(lead, ids):
    review = lead.review

    def median(work):
        return shown(np.median([timed(work) for _ in range(REPEATS)], axis=0))

    def decisions(choice):
        def decide(item):
            review.decide(item.id, choice, reason="Say when it applies")
            review.counts()
            review.counts(mine_to_decide=True)

        return shown(
            np.median([timed(decide, one) for one in review.items("new", REPEATS)], axis=0)
        )

    for choice in ("approve", "reject", "request_changes"):
        yield f"`{choice}`, the queues' counts and the badge", decisions(choice), "≤ 50 ms"
    for name, value in (("assignee", "me"), ("author", "Ben"), ("text", "timeout")):
        filters = QueueFilters(**{name: value})
        yield f"Counts by {name}", median(lambda filters=filters: review.counts(filters)), "≤ 50 ms"
    yield "A comment", median(lambda: review.comment(ids[0], "Agreed")), ""
    yield "The unread count", median(review.inbox.unread), ""
    review.set_owner(lead.show(ids[0]).stored.record.component, "me")
    yield "The same for a component's owner", median(review.inbox.unread), ""
    review.set_owner(lead.show(ids[0]).stored.record.component, "")
    with Memory(lead.home) as other:
        yield "The inbox, first in a process", shown(timed(other.review.inbox.notices)), ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=10_000)
    size = parser.parse_args().lessons
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        Crew(server.url, Path(folder)) as crew,
    ):
        ids = prepare(crew, size)
        print("| Measure | Figure | Target |\n|---|---|---|")
        for row in measures(crew.lead, ids):
            print("| {} | {} | {} |".format(*row), flush=True)


if __name__ == "__main__":
    main()
