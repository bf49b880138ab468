"""Search quality and speed, beside BM25 alone, embeddings alone and mem0.

python -m tests.benchmarks.search --data FOLDER [--mem0 PYTHON] [--only SECTION] [--records N]
"""

import argparse

from afterwit.search.calibration import WORDS
from tests.benchmarks.search import quality, sets, speed

SECTIONS = {
    "lessons": quality.lessons,
    "languages": quality.languages,
    "bugs": quality.bugs,
    "scale": speed.scale,
    "peers": speed.beside_peers,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sets.add_arguments(parser)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="may be repeated")
    parser.add_argument("--records", type=int, default=100_000, help="of the large store")
    parser.add_argument("--mem0", metavar="PYTHON", help="a Python that has mem0ai and fastembed")
    parser.add_argument("--spare", action="store_true", help="measure the spare models instead")
    options = parser.parse_args()
    options.profiles = ["spare" if options.spare else "english", WORDS]
    with sets.workspace(options.work) as work:
        for section in options.only or SECTIONS:
            for title, header, rows in SECTIONS[section](options, work):
                print(f"\n### {title}\n")
                for row in (header, ["---"] * len(header), *rows):
                    print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
