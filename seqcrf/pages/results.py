"""The page for each kind of result."""

from collections.abc import Iterator

from seqcrf.base.files import PathName, replacing
from seqcrf.base.tabulation import TOP
from seqcrf.evaluation.report import Report
from seqcrf.evaluation.standings import Comparison
from seqcrf.formats import html
from seqcrf.pages import charts, evaluation
from seqcrf.pages.parts import folded, heading, note, table
from seqcrf.reports.explanation.reasons import Explanation, Reason
from seqcrf.reports.inspection.result import FACTS, LOSS, Inspection
from seqcrf.text.markup import escape, render

Result = Report | Comparison | Explanation | Inspection

_OPEN = 5  # mentions whose explanations are unfolded
_LONG = 100  # rows, past which a table is folded


def page(result: Result, top: int = TOP) -> str:
    """`top` is how many terms an explanation shows for each choice."""
    if isinstance(result, Report):
        title, parts = "Evaluation", evaluation.parts(result)
    elif isinstance(result, Comparison):
        title, parts = "Comparison", _comparison(result)
    elif isinstance(result, Explanation):
        title, parts = "Explanation", _explanation(result, top)
    else:
        title, parts = result.kind.capitalize(), _inspection(result)
    return html.opening(title) + "\n".join(parts) + html.CLOSING


def save(result: Result, path: PathName, top: int = TOP) -> None:
    with replacing(path, binary=True) as stream:
        stream.write(page(result, top).encode(errors="backslashreplace"))


def _comparison(comparison: Comparison) -> Iterator[str]:
    results, changes = comparison.results, comparison.differences
    names, f1s = [each.system.name for each in results], [each.scores.f1 for each in results]
    scores, *rest = comparison.tables()
    yield table(scores)
    yield charts.interval_plot(
        "F1, with 95% interval", names, f1s, [r.interval for r in results], f1s[0]
    )
    if changes:
        yield table(rest.pop(0))
        what, intervals = "F1 change, with 95% interval", [c.bootstrap.interval for c in changes]
        yield charts.interval_plot(what, names[1:], [change.f1 for change in changes], intervals, 0)
    yield from map(table, rest)


def _explanation(explanation: Explanation, top: int) -> Iterator[str]:
    yield render(explanation.document.text, explanation.document.spans, {})
    yield heading("Mentions")
    if not explanation.spans:
        yield note("The model finds none.")
    for number, reason in enumerate(explanation.spans):
        yield _reason(reason, top, open=number < _OPEN)
    for reason in explanation.nearest_miss:
        yield heading("The least certain token outside them")
        yield _reason(reason, top, open=not explanation.spans)
    yield heading("Tokens")
    yield folded("Each token's label", "".join(_reason(each, top) for each in explanation.tokens))


def _reason(reason: Reason, top: int, open: bool = False) -> str:
    summary = "".join(table(each, titled=False) for each in reason.summary())
    exact = folded("Feature by feature", table(reason.table(top), titled=False))
    return folded(f"<b>{escape(reason.heading)}</b>", summary + exact, open)


def _inspection(inspection: Inspection) -> Iterator[str]:
    for each in inspection.tables:
        if len(each.rows) > _LONG and each.columns != FACTS:
            yield heading(each.title) + folded(f"{len(each.rows):,} rows", table(each, False))
        else:
            yield table(each)
        if each.title == LOSS and inspection.losses:
            yield charts.loss_curve(inspection.losses)
