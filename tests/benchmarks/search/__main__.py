"""Search quality and speed, beside BM25 alone, embeddings alone and mem0.

python -m tests.benchmarks.search [--data FOLDER] [--mem0 PYTHON] [--only SECTION] [--records N]
"""

import argparse
from contextlib import nullcontext

from afterwit.search.calibration import WORDS
from tests.benchmarks.search import quality, speed, stores

SECTIONS = {
    "questions": quality.questions,
    "notes": quality.notes,
    "logs": quality.logs,
    "lessons": quality.lessons,
    "languages": quality.languages,
    "bugs": quality.bugs,
    "scale": speed.scale,
    "peers": speed.beside_peers,
}
TIMED = {"scale", "peers"}
PUBLIC = {"questions", "notes", "bugs", *TIMED}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    stores.add_arguments(parser)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="may be repeated")
    parser.add_argument("--records", type=int, default=100_000, help="of the large store")
    parser.add_argument("--mem0", metavar="PYTHON", help="a Python that has mem0ai and fastembed")
    parser.add_argument("--spare", action="store_true", help="measure the spare models instead")
    options = parser.parse_args()
    options.profiles = ["spare" if options.spare else "english", WORDS]
    chosen = options.only or [name for name in SECTIONS if options.data or name not in PUBLIC]
    if not options.data and PUBLIC.intersection(chosen):
        parser.error(f"{', '.join(PUBLIC.intersection(chosen))} needs --data")
    with stores.workspace(options.work) as work:
        for section in chosen:
            with nullcontext() if section in TIMED else stores.embedding_once(work):
                tables = list(SECTIONS[section](options, work))
            for title, header, rows in tables:
                print(f"\n### {title}\n")
                for row in (header, ["---"] * len(header), *rows):
                    print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
