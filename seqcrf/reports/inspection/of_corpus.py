"""A corpus's counts, labels and problems."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.tabulation import Cell, Table
from seqcrf.formats import Reading
from seqcrf.formats.common.fragments import discontinuous
from seqcrf.model.corpus import prepare
from seqcrf.reports.inspection.result import FACTS, Inspection
from seqcrf.text.document import Document
from seqcrf.text.normalise import fold
from seqcrf.text.splitting import split
from seqcrf.text.tokeniser import Tokeniser

_TRAINING_PROBLEMS = {
    "widened": "mentions that end inside a token, which training widens",
    "nested": "mentions inside or across another, which training gives a second chain",
    "overlapping": "mentions that overlap another, which training leaves out",
    "empty": "mentions that cover no token, which training leaves out",
    "joined_sentences": "sentence breaks inside mentions, which training removes",
}


def inspect_corpus(path: PathName, top: int, reading: Reading) -> Inspection:
    unread: list[InputError] = []
    documents = list(formats.stream(path, on_error=unread.append, **vars(reading)))
    if unread and not documents:
        raise unread[0]
    tokens, _ = split(documents, Tokeniser(), keep_given=True)
    wordings: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for span in document.spans:
            wordings[span.label][fold(document.text[span.start : span.end])] += 1
    facts: list[tuple[str, Cell]] = [
        ("documents", len(documents)),
        ("sentences", len(tokens.sentences) - 1),
        ("tokens", len(tokens)),
        ("distinct words", len(set(map(fold, set(tokens.words()))))),
        ("mentions", sum(own.total() for own in wordings.values())),
    ]
    labels: list[list[Cell]] = [
        [label, own.total(), len(own), " | ".join(words for words, _ in own.most_common(top))]
        for label, own in sorted(wordings.items())
    ]
    problems: list[list[Cell]] = [
        [what, len(cases), cases[0]]
        for what, cases in _problems(documents, wordings, unread)
        if cases
    ]
    tables = [
        Table("Counts", FACTS, facts),
        Table("Labels", ("label", "mentions", "distinct", "commonest"), labels),
        Table("Problems", ("problem", "count", "first"), problems),
    ]
    return Inspection("corpus", tables)


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() for _ in range(count - 1)]


def _problems(
    documents: list[Document], wordings: dict[str, Counter[str]], unread: list[InputError]
) -> Iterable[tuple[str, Sequence[str]]]:
    """Each kind of problem, with its cases."""
    yield "documents that cannot be read", list(map(str, unread))
    yield "documents with no text", [each.id for each in documents if not each.text.strip()]
    yield "repeated ids", _repeated(each.id for each in documents)
    ids = {each.text: each.id for each in documents}
    yield "repeated texts", [ids[text] for text in _repeated(each.text for each in documents)]
    yield "documents that nobody has annotated", [d.id for d in documents if not d.annotated]
    spans = [(d, s, d.text[s.start : s.end]) for d in documents for s in d.spans]
    yield (
        "mentions with white space at an end",
        [f"{d.id} at {s.start}" for d, s, words in spans if words != words.strip()],
    )
    yield (
        "discontinuous mentions, whose fragments training takes as separate mentions",
        [f"{d.id} at {start}" for d in documents for start in discontinuous(d)],
    )
    yield "labels that differ only in case", _repeated(label.lower() for label in wordings)
    if not any(each.per_token for each in documents):
        yield (
            "wordings with more than one label",
            list(dict.fromkeys(_repeated(words for own in wordings.values() for words in own))),
        )
    try:
        counts = prepare(documents).counts if spans else {}
    except InputError as error:
        yield "reasons that training would refuse it", [str(error)]
    else:
        yield from ((what, [""] * counts.get(key, 0)) for key, what in _TRAINING_PROBLEMS.items())
