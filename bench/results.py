"""What a measure yields, and how it is printed."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any


@dataclass(frozen=True)
class Sample:
    """One run of one contender."""

    value: float
    peak_rss_bytes: int | None = None  # dlo's, where it took part.


@dataclass(frozen=True)
class Series:
    """All runs of one contender."""

    name: str
    unit: str
    samples: list[Sample] = field(default_factory=list)

    @property
    def values(self) -> list[float]:
        return [sample.value for sample in self.samples]

    @property
    def peak_rss_mb(self) -> float | None:
        peaks = [sample.peak_rss_bytes for sample in self.samples if sample.peak_rss_bytes]
        return max(peaks) / 1e6 if peaks else None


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


def as_json(comparisons: list[Comparison]) -> list[dict[str, Any]]:
    def spread(values: list[float]) -> dict[str, Any]:
        return {"median": median(values), "min": min(values), "max": max(values), "runs": values}

    def series(each: Series) -> dict[str, Any]:
        return {"name": each.name, "unit": each.unit, **spread(each.values)}

    return [
        {
            "subject": series(each.subject),
            "baseline": series(each.baseline),
            "ratio": spread(each.ratios),
            "target": {"atMost" if each.lower_is_better else "atLeast": each.target},
            "met": each.met,
            "peakRssMb": each.subject.peak_rss_mb,
        }
        for each in comparisons
    ]


def as_table(comparisons: list[Comparison]) -> str:
    rows = [["MEASURE", "MEDIAN (MIN-MAX)", "RATIO", "TARGET", "DLO'S PEAK RSS"]]
    for each in comparisons:
        subject, baseline = each.subject, each.baseline
        bound = "at most" if each.lower_is_better else "at least"
        target = f"{bound} {each.target:g}: {'met' if each.met else 'MISSED'}"
        memory = f"{subject.peak_rss_mb:.0f} MB" if subject.peak_rss_mb else ""
        rows += [
            [
                subject.name,
                _spread(subject.values, subject.unit),
                _spread(each.ratios, "x"),
                target,
                memory,
            ],
            [f"  beside {baseline.name}", _spread(baseline.values, baseline.unit), "", "", ""],
        ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _spread(values: list[float], unit: str) -> str:
    style = ",.0f" if median(values) >= 100 else ".2f"
    return f"{median(values):{style}} {unit} ({min(values):{style}}-{max(values):{style}})"
