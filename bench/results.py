"""What a measure yields, and how it is printed."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

MEMORY_MB = 128


@dataclass(frozen=True)
class Sample:
    """One run of one contender."""

    value: float
    peak_rss_bytes: int = 0  # dlo's, where it took part.
    disk_bytes_each: float = 0


@dataclass(frozen=True)
class Series:
    """All runs of one contender."""

    name: str
    unit: str
    samples: list[Sample] = field(default_factory=list)

    @property
    def values(self) -> list[float]:
        return [sample.value for sample in self.samples]


@dataclass(frozen=True)
class Comparison:
    subject: Series
    baseline: Series
    target: float
    lower_is_better: bool = False

    @property
    def ratios(self) -> list[float]:
        """Round by round, so that a slow minute weighs on both sides."""
        pairs = zip(self.subject.values, self.baseline.values, strict=True)
        return [subject / baseline for subject, baseline in pairs]

    @property
    def met(self) -> bool:
        ratio = median(self.ratios)
        return ratio <= self.target if self.lower_is_better else ratio >= self.target


@dataclass(frozen=True)
class Bound:
    """A figure that no run may exceed."""

    subject: Series
    at_most: float

    @property
    def met(self) -> bool:
        return max(self.subject.values) <= self.at_most


Result = Comparison | Bound


def peak_memory(measure: str, results: list[Result]) -> Bound:
    """Over every run of one measure in which dlo took part."""
    series = [each.subject for each in results]
    series += [each.baseline for each in results if isinstance(each, Comparison)]
    rounds = zip(*(each.samples for each in series), strict=True)
    peaks = [Sample(max(each.peak_rss_bytes for each in samples) / 1e6) for samples in rounds]
    return Bound(Series(f"dlo's peak memory in {measure}", "MB", peaks), MEMORY_MB)


def as_json(result: Result) -> dict[str, Any]:
    def spread(values: list[float]) -> dict[str, Any]:
        return {"median": median(values), "min": min(values), "max": max(values), "runs": values}

    def series(each: Series) -> dict[str, Any]:
        return {"name": each.name, "unit": each.unit, **spread(each.values)}

    common = {"subject": series(result.subject), "met": result.met}
    if isinstance(result, Bound):
        return common | {"target": {"atMost": result.at_most}}
    return common | {
        "baseline": series(result.baseline),
        "ratio": spread(result.ratios),
        "target": {"atMost" if result.lower_is_better else "atLeast": result.target},
    }


def as_table(results: list[Result]) -> str:
    rows = [["MEASURE", "MEDIAN (MIN-MAX)", "RATIO", "TARGET"]]
    for each in results:
        subject = [each.subject.name, _spread(each.subject.values, each.subject.unit)]
        verdict = "met" if each.met else "MISSED"
        if isinstance(each, Bound):
            rows.append([*subject, "", f"at most {each.at_most:g}: {verdict}"])
            continue
        baseline, bound = each.baseline, "at most" if each.lower_is_better else "at least"
        rows += [
            [*subject, _spread(each.ratios, "x"), f"{bound} {each.target:g}: {verdict}"],
            [f"  beside {baseline.name}", _spread(baseline.values, baseline.unit), "", ""],
        ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _spread(values: list[float], unit: str) -> str:
    style = ",.0f" if median(values) >= 100 else ".2f"
    return f"{median(values):{style}} {unit} ({min(values):{style}}-{max(values):{style}})"
