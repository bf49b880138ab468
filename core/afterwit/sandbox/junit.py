"""Verdicts as JUnit XML, which CI systems display."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from afterwit.sandbox.output import excerpt
from afterwit.sandbox.verification import Verification
from afterwit.text.cleaning import for_terminal

_TAGS = {
    "contradicted": "failure",
    "regressed": "failure",
    "inconclusive": "error",
    "skipped": "skipped",
}


def junit_xml(verifications: Sequence[Verification]) -> str:
    counts = Counter(each.verdict for each in verifications)
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name="afterwit",
        tests=str(len(verifications)),
        failures=str(counts["contradicted"] + counts["regressed"]),
        errors=str(counts["inconclusive"]),
        skipped=str(counts["skipped"]),
        time=f"{sum(each.trial.seconds for each in verifications):.3f}",
    )
    for each in verifications:
        lesson, trial = each.lesson.record, each.trial
        case = SubElement(
            suite,
            "testcase",
            classname=for_terminal(lesson.component) or "lessons",
            name=f"{for_terminal(lesson.title)} ({each.lesson.id})",
            time=f"{trial.seconds:.3f}",
        )
        if tag := _TAGS.get(trial.verdict):
            SubElement(case, tag, message=f"{trial.verdict}: {for_terminal(trial.reason)}")
        SubElement(case, "system-out").text = "".join(
            f"--- {name}: {result.status.label}\n{for_terminal(excerpt(result.output))}\n"
            for name, result in trial.steps.items()
        )
    indent(root)
    text = tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
