"""What is counted when links are scored, by mention and by document."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from seqcrf.text.document import Document
from seqcrf.text.identifiers import bare, parts_of
from seqcrf.text.span import Span

Tallies = dict[str, dict[str, tuple[int, int, int]]]  # by unit and label: gold, predicted, correct

MENTIONS, CONCEPTS, OVERALL = "mentions", "concepts", "overall"


def link_tallies(pairs: Sequence[tuple[Document, Document]]) -> Tallies:
    """Empty unless both sides have identifiers.

    Among the mentions that were found exactly and that the gold side codes, a link is right if all
    its identifiers are among the gold ones. A concept counts once in a document, wherever it is.
    """
    written = [{s.identifier for each in pairs for s in each[side].spans} for side in (0, 1)]
    parts = {each: parts_of(each) for each in written[0] | written[1]}
    if not all(any(map(parts.get, side)) for side in written):
        return {}
    unprefixed = {part for own in parts.values() for part in own if ":" not in part}

    def concepts(span: Span) -> set[str]:
        return {bare(each) if bare(each) in unprefixed else each for each in parts[span.identifier]}

    counts: defaultdict[str, Counter[tuple[str, int]]] = defaultdict(Counter)

    def add(unit: str, label: str, *amounts: int) -> None:
        counts[unit].update({(label, at): amount for at, amount in enumerate(amounts)})

    for documents in pairs:
        truth, guess = ({(s.start, s.end, s.label): s for s in each.spans} for each in documents)
        for key in truth.keys() & guess.keys():
            if truth[key].identifier:  # one that is marked as having no concept counts too
                gold, given = concepts(truth[key]), concepts(guess[key])
                for label in key[2], OVERALL:
                    add(MENTIONS, label, bool(gold), bool(given), bool(given) and given <= gold)
        for label in {OVERALL, *(key[2] for key in truth | guess)}:
            gold, given = (
                {c for s in side.values() if label in (s.label, OVERALL) for c in concepts(s)}
                for side in (truth, guess)
            )
            add(CONCEPTS, label, len(gold), len(given), len(gold & given))
    labels = sorted({label for label, _ in counts[CONCEPTS]} - {OVERALL})
    return {
        unit: {
            label: (counts[unit][label, 0], counts[unit][label, 1], counts[unit][label, 2])
            for label in [*labels, OVERALL]
        }
        for unit in (MENTIONS, CONCEPTS)
    }
