from afterwit.exchange.starter import starter_guards
from afterwit.model.guards import Guard
from tests.support.teams import share, shared_lesson

NO_EVAL = Guard(language="python", pattern="eval($A)", bad=("eval(a)",), good=("int(a)",))


def test_a_teammates_guard_acts_once_approved_and_goes_with_its_lesson(no_model, crew, tmp_path):
    author, other = crew.add("author"), crew.add("other")
    (folder := tmp_path / "code").mkdir()
    (folder / "a.py").write_text("eval(telltale)\n")

    def levels():
        crew.sync()
        return [finding.level for finding in other.guards.check_all(folder).findings]

    lesson = shared_lesson(author, guards=(NO_EVAL,))
    assert levels() == []
    crew.lead.review.set_state([lesson], "approved")
    assert levels() == ["error"]
    assert author.review.edit(lesson, {"guards": []}).is_waiting
    other.guards.report(folder / "a.py", 1)
    assert levels() == ["error"]
    [item] = crew.lead.review.items("false_positive")
    crew.lead.review.decide(item.id, "approve")
    assert levels() == []
    crew.lead.review.purge(lesson)
    crew.sync()
    assert not any(b"telltale" in p.read_bytes() for p in other.home.rglob("*") if p.is_file())


def test_newer_starter_guards_are_offered_for_a_shared_lesson(no_model, crew, monkeypatch):
    lead, (key, newest) = crew.lead, next(iter(starter_guards().items()))

    def load(*guards):
        monkeypatch.setattr("afterwit.exchange.starter.starter_guards", lambda: {key: guards})
        return lead.exchange.load_starter()

    load(NO_EVAL)
    share(lead, lesson := lead.show(f"starter-{key}").stored.id)
    for guards in (newest, (NO_EVAL, *newest)):
        assert (load(*guards), load(*guards)) == (1, 0)
        assert lead.show(lesson).stored.record.guards != guards
        [item] = lead.review.items("conflict")
        lead.review.decide(item.id, "approve")
        assert lead.show(lesson).stored.record.guards == guards
