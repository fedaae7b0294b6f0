"""The evaluation page: the score, then what went wrong most often, then the other measures."""

from collections.abc import Iterator
from dataclasses import replace

from seqcrf.base.tabulation import ShareBar, Table
from seqcrf.evaluation.error_analysis import CONTEXT, KINDS, WRONG_ATTRIBUTE, Error, commonest
from seqcrf.evaluation.report import Report
from seqcrf.pages import charts
from seqcrf.pages.parts import folded, folded_table, grid, heading, note, table
from seqcrf.text.markup import Colours, escape, mark
from seqcrf.text.span import Span

_COMMONEST = 15
_MOST_ERRORS = 2000  # of each kind
_SHORT = 12  # rows; a longer table of scores would push the errors off the screen


def parts(report: Report) -> Iterator[str]:
    tables, colours = report.tables(), Colours()
    del tables["exact"], tables["intervals"]
    scores = [_by_label(report), *map(tables.pop, report.exact.further_tables())]
    yield _headline(report)
    yield from (table(each) for each in scores if len(each.rows) <= _SHORT)
    yield from (table(tables.pop(name)) for name in ("errors", "confusion"))
    yield heading("Commonest errors")
    yield _errors(commonest(report.errors)[:_COMMONEST], colours)
    yield from (table(each) for each in scores if len(each.rows) > _SHORT)
    yield table(tables.pop("errors_by_label"))
    yield heading("All errors")
    for kind in *KINDS, WRONG_ATTRIBUTE:
        if errors := [
            each for each in report.errors + report.attribute_errors if each.kind == kind
        ]:
            groups = [[each] for each in errors] if kind == WRONG_ATTRIBUTE else commonest(errors)
            body = _errors(groups[:_MOST_ERRORS], colours)
            if len(groups) > _MOST_ERRORS:
                body += note(f"Only {_MOST_ERRORS:,} are shown; the JSON report has them all.")
            yield folded(f"{kind}: {len(errors):,}", body)
    yield heading("Other measures")
    calibration = tables.pop("calibration", None)
    yield from map(folded_table, tables.values())
    if calibration and report.calibration:
        yield table(calibration) + charts.reliability(report.calibration)


def _headline(report: Report) -> str:
    exact, figures = report.exact, []
    for name, key in ("F1", "f1"), ("precision", "precision"), ("recall", "recall"):
        interval = report.intervals and note("{:.3f} to {:.3f}".format(*report.intervals[key]))
        figures.append(f"<div>{name}<b>{getattr(exact, key):.3f}</b>{interval or ''}</div>")
    counts = (
        f"Of {exact.gold:,} gold mentions, {exact.correct:,} were found with exactly their offsets "
        f"and label, among {exact.predicted:,} predicted."
    )
    if report.intervals:
        counts += f" Ranges are 95% intervals, from resampling the {exact.documents:,} documents."
    return f'<div class="scores">{"".join(figures)}</div><p>{counts}</p>'


def _by_label(report: Report) -> Table:
    """The commonest first, with a bar for each F1."""
    plain = report.exact.table("By label")
    labels = sorted(report.exact.by_label.items(), key=lambda pair: -pair[1].gold)
    rows = [[label, *counts.cells, ShareBar(counts.f1)] for label, counts in labels]
    return replace(plain, columns=[*plain.columns, "F1"], rows=rows)


def _errors(groups: list[list[Error]], colours: Colours) -> str:
    """Each group by its first error."""
    rows = (
        [
            f"{1 + len(others):,}",
            error.kind,
            *(_in_context(error, span, colours) for span in error.sides),
            escape(error.document.id),
        ]
        for error, *others in groups
    )
    columns = ("count", "kind", "gold", "predicted", "first in")
    return grid(columns, rows, [True] + [False] * 4) if groups else note("None.")


def _in_context(error: Error, span: Span | None, colours: Colours) -> str:
    text, (start, end) = error.document.text, error.extent
    first, last = (span.start, span.end) if span else (start, end)
    before, after = text[max(start - CONTEXT, 0) : first], text[last : end + CONTEXT]
    if start > CONTEXT:
        before = "…" + before.split(" ", 1)[-1]  # no half words
    if end + CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0] + "…"
    words = text[first:last]
    marked = mark(words, span, colours) if span else f"<u>{escape(words)}</u>"
    return escape(before) + marked + escape(after)
