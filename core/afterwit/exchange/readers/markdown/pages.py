"""What kind of page a document is."""

import re
from pathlib import Path
from typing import Literal

from afterwit.exchange.readers.dates import find_date
from afterwit.exchange.readers.markdown import vocabulary
from afterwit.exchange.readers.markdown.entries import names_collection, repeats_its_parts
from afterwit.exchange.readers.markdown.front_matter import FrontMatter
from afterwit.exchange.readers.markdown.outline import Section, plain
from afterwit.exchange.readers.markdown.parts import Parts
from afterwit.exchange.readers.markdown.vocabulary import Role
from afterwit.exchange.readers.text import plain_words

type PageKind = Literal["account", "collection", "agent rules", "template", "unrelated"]

_AGENT_FILE = re.compile(
    r"(?:claude|agents?|gemini|memory|conventions|copilot instructions|\w+ instructions"
    r"|(?:cursor|windsurf|cline)? ?rules)(?: local)?"
)
_INCIDENT = re.compile(r"\b(?:post ?mortem|incident|outage|rca|root cause|sev ?\d|inc \d+)\b")
_HOUSEKEEPING = re.compile(
    r"(?:readme|index|toc|changelog|changes|history|news|release notes|contributing|licen[cs]e"
    r"|code of conduct|security|authors|roadmap|install|installation|getting started|onboarding)"
)
_ABOUT_THE_PROCESS = re.compile(
    r"\bhow (?:to|we) (?:write|run|do|handle)\b|\b(?:guidelines?|handbook|style guide|agenda"
    r"|minutes|meeting notes|release notes|changelog)\b|\b(?:process|policy|guide)$"
)
_TEMPLATE_NAME = re.compile(
    r"(?:(?:post ?mortem|incident|reports?|rca|for|an?|the|bug|issue|solution|lesson|note|blank"
    r"|blameless|review|outage|troubleshooting|pull|request|new|\d+) )*(?:template|skeleton)"
    r"(?: (?:post ?mortem|incident|reports?|rca|for|an?|review|notes?|solutions?|lessons?|v?\d+))*"
)
_PLACEHOLDER = re.compile(
    r"(?<!\$)\{\{[^{}\n]{1,80}\}\}|<[A-Za-z][^<>\n:/=@]{2,80}>|\[[A-Za-z][^\[\]\n]{2,120}\](?![(\[:])"
    r"|(?i:\byyyy\W?mm\W?dd\b)"
)
_TITLE_PLACEHOLDER = re.compile(
    r"(?i)[{<\[][^{}<>\[\]]{0,40}\b(?:title|name|date|summary|description)\b[^{}<>\[\]]{0,40}[}>\]]"
    r"|^yyyy\W?mm\W?dd\b"
)
_TROUBLE_DENSITY = 0.015
_OPENING_WORDS = 80
_NOTE_WORDS = 250


def page_kind(path: Path, title: str, page: Section, front: FrontMatter) -> PageKind:
    name = plain_words(path.stem)
    if _is_template(name, title, page):
        return "template"
    if _AGENT_FILE.fullmatch(name) or path.suffix.lower() == ".mdc":
        return "agent rules"
    dated = bool(find_date(title) or find_date(path.stem))
    parts = [role for child in page.children if (role := vocabulary.named_role(child.heading))]
    # A README.md can be the post-mortem in an incident's folder.
    if _HOUSEKEEPING.fullmatch(name) and "cause" not in parts and not names_collection(title):
        return "unrelated"
    is_incident = dated or bool(_INCIDENT.search(plain_words(title)))
    if _holds_many(page, parts, is_incident, names_collection(title) or names_collection(name)):
        return "collection"
    if _ABOUT_THE_PROCESS.search(plain_words(title)) and "cause" not in parts:
        return "unrelated"
    return "account" if _tells_of_trouble(f"{name} {title}", page, front, dated) else "unrelated"


def _holds_many(page: Section, parts: list[Role], is_incident: bool, is_named_so: bool) -> bool:
    answers = (parts.count("cause"), parts.count("remedy"))
    if max(answers) == 1 or (is_incident and parts and max(answers) == 0):
        return False
    if repeats_its_parts(page):
        return True
    if is_named_so:
        return not is_incident and not ("symptom" in parts and len(set(parts)) > 1)
    topics = [child.heading for child in page.children if not vocabulary.named_role(child.heading)]
    dated = sum(1 for topic in topics if find_date(topic))
    troubled = 0 if is_incident else sum(1 for topic in topics if vocabulary.TROUBLE.search(topic))
    return len(parts) < 2 and max(dated, troubled) >= max(2, len(topics) * 2 / 3)


def _is_template(name: str, title: str, page: Section) -> bool:
    prose = re.sub(r"`[^`\n]*`", "", plain(page.prose()))
    headings = "\n".join(re.sub(r"`[^`]*`", "", section.heading) for section in page.walk())
    if _TEMPLATE_NAME.fullmatch(name) or _TEMPLATE_NAME.fullmatch(plain_words(title)):
        return True
    if _TITLE_PLACEHOLDER.search(re.sub(r"`[^`]*`", "", title)):
        return bool(_PLACEHOLDER.search(prose)) or not vocabulary.TROUBLE.search(title)
    blanks = _PLACEHOLDER.findall(f"{headings}\n{prose}")
    own_words = re.findall(
        r"\w\w+", re.sub(r"(?i)\b(?:tbd|todo)\b", "", _PLACEHOLDER.sub("", prose))
    )
    has_code = any(block.kind == "code" for block in page.all_blocks())
    unfilled = len(page.children) > 1 and len(own_words) < len(page.children) and not has_code
    return unfilled or (len(blanks) > 2 and len(own_words) < 3 * len(blanks))


def _tells_of_trouble(name: str, page: Section, front: FrontMatter, dated: bool) -> bool:
    roles = Parts(page).roles()
    text = f"{name}\n{page.full_text()}"
    trouble = vocabulary.trouble_words(text)
    announced = front.values("symptoms", "root cause", "problem type", "severity", "error", "cause")
    if announced or ("cause" in roles and roles & {"symptom", "remedy", "prevention"}):
        return bool(page.all_blocks()) or bool(announced)
    labelled = " ".join([name, *front.values("type", "category", "tags")])
    is_incident = bool(_INCIDENT.search(plain_words(labelled)))
    if is_incident and (dated or trouble or "summary" in roles) and page.all_blocks():
        return True
    has_timeline = any("timeline" in section.heading.lower() for section in page.children)
    if (
        roles >= {"symptom", "remedy"}
        or (dated and has_timeline)
        or vocabulary.TROUBLE.search(name)
    ):
        return trouble > 0 and bool(page.all_blocks())
    # With no other sign, it has to open with trouble and go on to tell how that ended.
    words = text.split()
    opens_with_trouble = vocabulary.trouble_words(" ".join(words[:_OPENING_WORDS])) > 0
    concludes = vocabulary.STATES_CAUSE.search(text) or vocabulary.STATES_REMEDY.search(text)
    is_account = dated or concludes or roles & {"cause", "remedy"} or len(words) < _NOTE_WORDS
    is_dense = trouble > (0 if concludes else 1) and trouble / len(words) >= _TROUBLE_DENSITY
    return opens_with_trouble and is_dense and bool(is_account)
