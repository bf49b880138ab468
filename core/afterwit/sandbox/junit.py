"""Verdicts as JUnit XML, which CI systems display."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from afterwit.sandbox.output import excerpt
from afterwit.sandbox.verification import Verification

_TAGS = {"contradicted": "failure", "inconclusive": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(verifications: Sequence[Verification]) -> str:
    counts = Counter(each.verdict for each in verifications)
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name="afterwit",
        tests=str(len(verifications)),
        failures=str(counts["contradicted"]),
        errors=str(counts["inconclusive"]),
        skipped=str(counts["skipped"]),
        time=f"{sum(each.trial.seconds for each in verifications):.3f}",
    )
    for each in verifications:
        lesson, trial = each.lesson.record, each.trial
        case = SubElement(
            suite,
            "testcase",
            classname=lesson.component or "lessons",
            name=f"{lesson.title} ({each.lesson.id})",
            time=f"{trial.seconds:.3f}",
        )
        if tag := _TAGS.get(trial.verdict):
            SubElement(case, tag, message=f"{trial.verdict}: {trial.reason}")
        SubElement(case, "system-out").text = "".join(
            f"--- {name}: {result.status.label}\n{excerpt(result.output)}\n"
            for name, result in trial.steps.items()
        )
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
