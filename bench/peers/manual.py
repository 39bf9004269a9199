"""Writes docs/comparison.md and its plots from the results that are kept in results/ here."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import report

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[2] / "docs" / "comparison.md"

# The heading of each file of results.
_HEADINGS = {
    "gpu": "On a GPU",
    "cpu": "On a CPU",
    "noise/gpu": "With noise, on a GPU",
    "noise/cpu": "With noise, on a CPU",
}
_PLOTTED = "gpu", "cpu"


def _saved(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_text())


def _parts() -> Iterator[str]:
    yield "<!-- `python -m peers.manual` writes this page. -->"
    yield "# Against other simulators"
    yield (
        "[Performance](performance.md#other-simulators) has the method. A contender with an empty\n"
        "cell and no note was not timed on that workload. The baseline is release 0.1."
    )
    for name, heading in _HEADINGS.items():
        saved = _saved(name)
        versions = {
            f"{package} {version}"
            for entries in saved["results"].values()
            for entry in entries.values()
            for package, version in entry.get("versions", {}).items()
        }
        yield f"## {heading}"
        yield (
            f"The hardware is {saved['hardware']}, and qshard is at commit {saved['commit']}.\n"
            f"The peers have {', '.join(sorted(versions))}.\n"
            f"The raw results are in `bench/peers/results/{name}.json`."
        )
        if name in _PLOTTED:
            yield f"![Speeds relative to qshard]({name}.svg)"
        yield report.tables(saved["results"]).rstrip()


def page() -> str:
    return "\n\n".join(_parts()) + "\n"


def main() -> None:
    PAGE.write_text(page())
    for name in _PLOTTED:
        saved = _saved(name)
        report.plot(saved["results"], saved["hardware"], PAGE.with_name(f"{name}.svg"))


if __name__ == "__main__":
    main()
