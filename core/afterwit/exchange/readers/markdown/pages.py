"""What kind of page a document is."""

import re
from pathlib import Path
from typing import Literal

from afterwit.exchange.readers.dates import find_date
from afterwit.exchange.readers.glossary import english_words
from afterwit.exchange.readers.markdown import vocabulary
from afterwit.exchange.readers.markdown.entries import (
    lists_problems,
    names_category,
    names_collection,
    names_one_problem,
    repeats_its_parts,
)
from afterwit.exchange.readers.markdown.front_matter import FrontMatter
from afterwit.exchange.readers.markdown.outline import Section, plain
from afterwit.exchange.readers.markdown.parts import Parts
from afterwit.exchange.readers.markdown.vocabulary import Role
from afterwit.exchange.readers.text import plain_words

type PageKind = Literal["account", "collection", "agent rules", "template", "unrelated"]

_AGENT_FILE = re.compile(
    r"AGENTS?|GEMINI|MEMORY|CONVENTIONS"
    r"|(?i:claude(?:\.local)?|.+[-.]instructions|\.?(?:cursor|windsurf|cline)?rules)"
)
_INCIDENT = re.compile(
    r"\b(?:post ?mortem|incident|outage|rca|root cause|sev ?\d|inc \d+"
    r"|(?:lessons|learn\w+) from)\b"
)
_HOUSEKEEPING = re.compile(
    r"(?:readme|index|toc|changelog.*|changes|history|news|release notes|contributing|licen[cs]e"
    r"|code of conduct|security|authors|roadmap|install|installation|getting started|onboarding)"
)
_ABOUT_THE_PROCESS = re.compile(
    r"\bhow (?:to|we) (?:write|run|do|handle)\b|\b(?:guidelines?|handbook|style guide|agenda"
    r"|adr|meeting (?:notes|minutes)|release notes|changelog)\b"
    r"|^minutes\b|\b(?:process|policy|guide)$"
    r"|^(?:blameless )?(?:post ?mortems|incidents|incident (?:reports|reporting|response))$"
)
_TEMPLATE_NAME = re.compile(
    r"(?:(?:post ?mortem|incident|reports?|rca|for|an?|the|bug|issue|solution|lesson|note|blank"
    r"|blameless|review|outage|troubleshooting|pull|request|new|\d+) )*(?:template|skeleton)"
    r"(?: (?:post ?mortem|incident|reports?|rca|for|an?|review|notes?|solutions?|lessons?|v?\d+))*"
)
_BARE_TITLE = re.compile(r"(?:(?:post ?mortem|incident|report|review|rca|outage|blameless) ?)+")
_PLACEHOLDER = re.compile(
    r"(?<!\$)\{\{[^{}\n]{1,80}\}\}|<[A-Za-z][^<>\n:/=@]{2,80}>|\[[A-Za-z][^\[\]\n]{2,120}\](?![(\[:])"
    r"|(?i:\byyyy\W?mm\W?dd\b)"
)
_TITLE_PLACEHOLDER = re.compile(
    r"(?i)[{<\[][^{}<>\[\]]{0,40}\b(?:title|name|date|summary|description)\b[^{}<>\[\]]{0,40}[}>\]]"
    r"|^yyyy\W?mm\W?dd\b"
)
_FOLDER_PAGES = {"readme", "index", "_index", "postmortem", "post-mortem", "report"}
_TROUBLE_DENSITY = 0.015
_OPENING_WORDS = 80
_ACCOUNT_WORDS = 3000
_FIX = re.compile(r"\b(?:fix|fixing|debugging|troubleshooting|workaround)\b")


def page_name(path: Path) -> str:
    """The file's name, but the folder's where each incident has a dated one."""
    stands_for_folder = path.stem.lower() in _FOLDER_PAGES and find_date(path.parent.name)
    return path.parent.name if stands_for_folder else path.stem


def page_kind(path: Path, title: str, page: Section, front: FrontMatter) -> PageKind:
    name = plain_words(page_name(path))
    # GitHub's issue forms have a name and an "about".
    if _is_template(name, title, page) or (front.values("name") and front.values("about")):
        return "template"
    if _AGENT_FILE.fullmatch(path.stem) or path.suffix.lower() == ".mdc":
        return "agent rules"
    if front.values("symptoms", "root cause", "problem type"):
        return "account"
    dated = bool(find_date(title) or find_date(page_name(path)))
    parts = [role for child in page.children if (role := vocabulary.named_role(child.heading))]
    # A README.md can be the post-mortem in an incident's folder.
    is_account = (
        "cause" in parts
        or ("summary" in parts and _has_timeline(page))
        or ("remedy" in parts and names_one_problem(title))
    )
    if _HOUSEKEEPING.fullmatch(name) and not is_account and not lists_problems(title):
        return "unrelated"
    is_incident = dated or bool(_INCIDENT.search(english_words(title)))
    if _holds_many(page, parts, is_incident, names_collection(title) or names_collection(name)):
        return "collection"
    if _ABOUT_THE_PROCESS.search(plain_words(title)) and not (is_account or dated):
        roles = Parts(page, by_hints=False).roles()
        if "cause" not in roles and not roles >= {"symptom", "remedy"}:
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
    if len(parts) > 1 or len(topics) < 2:
        return False
    if dated * 3 >= len(topics) * 2:
        return True
    if is_incident or names_one_problem(page.heading):
        return False
    problems = sum(map(names_one_problem, topics))
    return names_category(page.heading) or problems * 3 >= len(topics) * 2


def _has_timeline(page: Section) -> bool:
    return any("timeline" in english_words(section.heading) for section in page.children)


def _is_template(name: str, title: str, page: Section) -> bool:
    prose = re.sub(r"`[^`\n]*`", "", plain(page.prose()))
    headings = "\n".join(re.sub(r"`[^`]*`", "", section.heading) for section in page.walk())
    if _TEMPLATE_NAME.fullmatch(name) or _TEMPLATE_NAME.fullmatch(plain_words(title)):
        return True
    if _TITLE_PLACEHOLDER.search(re.sub(r"`[^`]*`", "", title)):
        return bool(_PLACEHOLDER.search(prose)) or not vocabulary.TROUBLE.search(title)
    openings = [part.blocks[0].text for part in page.walk() if part.blocks and len(part.blocks) < 3]
    prompts = sum(1 for text in openings if vocabulary.PROMPTS.match(text[:300]))
    if prompts > max(1, sum(1 for part in page.walk() if part.blocks) / 2):
        return True
    # A real report has a subject, a time or a figure somewhere.
    if (
        prompts
        and _BARE_TITLE.fullmatch(plain_words(title))
        and not re.search(r"\d\d", name + prose)
    ):
        return True
    blanks = _PLACEHOLDER.findall(f"{headings}\n{prose}")
    own_words = re.findall(
        r"[\u3040-\u9fff]{1,2}|\w\w+",
        re.sub(r"(?i)\b(?:tbd|todo)\b", "", _PLACEHOLDER.sub("", prose)),
    )
    has_code = any(block.kind == "code" for block in page.all_blocks())
    unfilled = len(page.children) > 1 and len(own_words) < len(page.children) and not has_code
    return unfilled or (len(blanks) > 2 and len(own_words) < 3 * len(blanks))


def _tells_of_trouble(name: str, page: Section, front: FrontMatter, dated: bool) -> bool:
    if front.values("severity", "error", "cause"):
        return True
    if not page.all_blocks():
        return False
    roles = Parts(page, by_hints=False).roles()
    text = f"{name}\n{page.full_text()}"
    trouble = vocabulary.trouble_words(text)
    labelled = plain_words(" ".join([name, *front.values("type", "category", "tags")]))
    if _INCIDENT.search(labelled) and (dated or trouble > 1 or roles & {"summary", "cause"}):
        return True
    if dated and names_one_problem(re.sub(r"\d", "", name)):
        return True
    if "cause" in roles and roles & {"symptom", "remedy", "prevention", "lesson"}:
        return True
    if "remedy" in roles and ("symptom" in roles or _FIX.search(plain_words(name))):
        return True
    if _has_timeline(page) and "summary" in roles and roles & {"cause", "remedy", "lesson"}:
        return True
    is_short = len(text.split()) < _ACCOUNT_WORDS
    if (dated and _has_timeline(page)) or ("symptom" in roles and is_short):
        return trouble > 0
    return _reads_like_an_account(name, page, text, trouble)


def _reads_like_an_account(name: str, page: Section, text: str, trouble: int) -> bool:
    """With no other sign, it has to open with trouble, and tell of it or say how it ends."""
    words = text.split()
    opening = " ".join(words[:_OPENING_WORDS])
    answers = Parts(page).roles() & {"cause", "remedy", "prevention", "lesson"}
    concludes = vocabulary.STATES_CAUSE.search(text) or vocabulary.STATES_REMEDY.search(text)
    if len(words) > _ACCOUNT_WORDS or not vocabulary.TROUBLE.search(opening):
        return False
    if names_one_problem(name) or _FIX.search(plain_words(name)):
        return bool(answers or concludes or vocabulary.NARRATES.search(opening) or trouble > 2)
    is_dense = (
        trouble > (0 if answers or concludes else 1) and trouble / len(words) >= _TROUBLE_DENSITY
    )
    return is_dense and bool(vocabulary.NARRATES.search(opening))
