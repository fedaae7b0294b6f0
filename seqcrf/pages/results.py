"""The page for each kind of result."""

from collections.abc import Iterator

from seqcrf.base.files import PathName, replacing
from seqcrf.base.tabulation import TOP
from seqcrf.evaluation.error_analysis import CONTEXT, KINDS, Error
from seqcrf.evaluation.report import Report
from seqcrf.evaluation.standings import Comparison
from seqcrf.formats import html
from seqcrf.pages import charts
from seqcrf.pages.parts import folded, grid, heading, note, table
from seqcrf.reports.explanation.reasons import Explanation, Reason
from seqcrf.reports.inspection.result import LOSS, Inspection
from seqcrf.text.markup import Colours, escape, mark, render
from seqcrf.text.span import Span

Result = Report | Comparison | Explanation | Inspection

_MOST_ERRORS = 2000  # of each kind
_MOST_CHARTS = 12  # of mentions in an explanation; each takes a tenth of a second


def page(result: Result, top: int = TOP) -> str:
    """`top` is how many terms an explanation shows for each choice."""
    if isinstance(result, Report):
        title, parts = "Evaluation", _report(result)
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


def _report(report: Report) -> Iterator[str]:
    counts, colours = report.error_counts, Colours()
    for name, each in report.tables().items():
        yield table(each)
        if name == "calibration" and report.calibration:
            yield charts.reliability(report.calibration)
    yield heading("Errors in context")
    for kind in filter(counts.get, KINDS):
        errors = [error for error in report.errors if error.kind == kind]
        rows = (
            [escape(e.document.id), *(_in_context(e, s, colours) for s in (e.gold, e.predicted))]
            for e in errors[:_MOST_ERRORS]
        )
        body = grid(("document", "gold", "predicted"), rows, [False] * 3)
        if len(errors) > _MOST_ERRORS:
            body += note(f"The first {_MOST_ERRORS:,}; the JSON report has them all.")
        yield folded(f"{kind}: {len(errors):,}", body, open=len(errors) <= 20)


def _in_context(error: Error, span: Span | None, colours: Colours) -> str:
    text, (start, end) = error.document.text, error.extent
    start, end = max(start - CONTEXT, 0), end + CONTEXT
    if span is None:
        inner = escape(text[start:end])
    else:
        marked = mark(error.words(span), span, colours)
        inner = escape(text[start : span.start]) + marked + escape(text[span.end : end])
    return "…" * (start > 0) + inner + "…" * (end < len(text))


def _comparison(comparison: Comparison) -> Iterator[str]:
    results, changes = comparison.results, comparison.differences
    names, f1s = [each.system.name for each in results], [each.scores.f1 for each in results]
    scores, *rest = comparison.tables()
    yield table(scores)
    yield charts.ranges("F1, with 95% interval", names, f1s, [r.interval for r in results], f1s[0])
    if changes:
        yield table(rest.pop(0))
        what, intervals = "F1 change, with 95% interval", [c.bootstrap.interval for c in changes]
        yield charts.ranges(what, names[1:], [change.f1 for change in changes], intervals, 0)
    yield from map(table, rest)


def _explanation(explanation: Explanation, top: int) -> Iterator[str]:
    yield render(explanation.document.text, explanation.document.spans, {})
    yield heading("Mentions")
    if not explanation.spans:
        yield note("The model finds none.")
    for number, reason in enumerate(explanation.spans):
        chart = _terms_chart(reason, top) if number < _MOST_CHARTS else ""
        yield _reason(reason, top, chart, open=number < 3)
    yield heading("Tokens")
    yield from (_reason(reason, top) for reason in explanation.tokens)


def _reason(reason: Reason, top: int, chart: str = "", open: bool = False) -> str:
    return folded(escape(reason.heading), table(reason.table(top), titled=False) + chart, open)


def _terms_chart(reason: Reason, top: int) -> str:
    terms = reason.terms[:top]
    names = [f"{term.word}: {term.feature}" for term in terms]
    values = [term.chosen - term.runner_up for term in terms]
    return charts.bars("chosen minus runner-up", names, values)


def _inspection(inspection: Inspection) -> Iterator[str]:
    for each in inspection.tables:
        yield table(each)
        if each.title == LOSS and inspection.losses:
            yield charts.loss_curve(inspection.losses)
