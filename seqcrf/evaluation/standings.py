"""What a comparison gives: each system's scores, and its difference from the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.tabulation import Cell, Figure, Table, as_text
from seqcrf.evaluation.bootstrap import Interval
from seqcrf.evaluation.embeddings import Missing
from seqcrf.evaluation.experiment import System
from seqcrf.evaluation.significance import Bootstrap, TTest, five_by_two, paired_bootstrap
from seqcrf.text.scores import Scores


@dataclass(frozen=True)
class Result:
    system: System
    scores: Scores
    interval: Interval  # of F1
    counts: Ints  # by document
    halves: Floats | None  # F1 in the 5x2 splits

    def against(self, baseline: Result, seed: int = 0) -> Difference:
        t_test = None
        if self.halves is not None and baseline.halves is not None:
            t_test = five_by_two(self.halves, baseline.halves)
        bootstrap = paired_bootstrap(self.counts, baseline.counts, seed=seed)
        return Difference(self.scores.f1 - baseline.scores.f1, bootstrap, t_test)


@dataclass(frozen=True)
class Difference:
    f1: float
    bootstrap: Bootstrap
    t_test: TTest | None

    def to_dict(self) -> dict[str, Any]:
        t_test = self.t_test and self.t_test._asdict()
        return {"f1": self.f1, "bootstrap": self.bootstrap._asdict(), "t_test_5x2": t_test}

    def cells(self) -> list[Cell]:
        """Under DIFFERENCE_COLUMNS."""
        (low, high), p = self.bootstrap
        cells: list[Cell] = [Figure(f"{self.f1:+.4f}"), Figure(f"{low:+.4f} to {high:+.4f}"), p]
        if self.t_test is None:
            return [*cells, None, None, None]
        return [*cells, Figure(f"{self.t_test.difference:+.4f}"), self.t_test.t, self.t_test.p]


DIFFERENCE_COLUMNS = ("F1 change", "95% interval", "bootstrap p", "5x2 change", "5x2 t", "5x2 p")


@dataclass(frozen=True, repr=False)
class Comparison:
    design: str
    results: list[Result]  # the first is the baseline
    differences: list[Difference]  # of each of the others from it
    missing: dict[str, Missing]

    def to_dict(self) -> dict[str, Any]:
        differences = [None, *(each.to_dict() for each in self.differences)]
        systems = [
            {
                **vars(result.system),
                **result.scores.to_dict(),
                "f1_interval": result.interval,
                "f1_5x2": None if result.halves is None else result.halves.tolist(),
                "against_baseline": difference,
            }
            for result, difference in zip(self.results, differences, strict=True)
        ]
        lacking = {name: each._asdict() for name, each in self.missing.items()}
        baseline = self.results[0].system.name
        return {"design": self.design, "baseline": baseline, "systems": systems, "missing": lacking}

    def tables(self) -> list[Table]:
        first, *others = self.results
        scores: list[list[Cell]] = [
            [r.system.name, r.scores.precision, r.scores.recall, r.scores.f1, Figure(r.interval)]
            for r in self.results
        ]
        columns = ("system", "precision", "recall", "F1", "95% interval")
        tables = [Table("Exact spans", columns, scores, self.design)]
        if others:
            width = 4 if first.halves is None else None
            pairs = zip(others, self.differences, strict=True)
            tables.append(
                Table(
                    f"Against {first.system.name}",
                    ("system", *DIFFERENCE_COLUMNS)[:width],
                    [[result.system.name, *change.cells()][:width] for result, change in pairs],
                    "p is two-sided, and not corrected for the number of comparisons.",
                )
            )
        return [*tables, missing_table(self.missing)] if self.missing else tables

    def __str__(self) -> str:
        return as_text(self.tables())


def missing_table(lacking: Mapping[str, Missing]) -> Table:
    rows: list[list[Cell]] = [
        [name, each.tokens, each.all_tokens, each.words, each.all_words]
        for name, each in lacking.items()
    ]
    columns = ("embedding", "tokens", "of", "distinct words", "of")
    return Table("Test tokens with no vector", columns, rows)
