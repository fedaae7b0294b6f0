"""What the infons of a BioC annotation, its keys and values, say about a span."""

import re
from typing import Any

from seqcrf.formats.common.tagset import UNNAMED
from seqcrf.text.span import Span

Infons = dict[str, str]

# Keys in lower case, with letters only. Corpora often name an identifier after its database.
_IDENTIFIER_KEYS = (
    *("identifier", "mesh", "conceptid", "cui", "ncbigene", "ncbitaxonomy", "omim", "umls"),
    *("snomed", "snomedct", "hpo", "rxnorm", "chebi", "uniprot", "dbsnp", "entrezgene", "geneid"),
    *("taxonomy", "taxid", "cellosaurus", "ncbihomologene", "normalizedid"),
)
_FIELDS = {"name": "name", "confidence": "confidence", "linkconfidence": "link_confidence"}
# What annotation tools note for themselves. Any other infon is an attribute.
_BOOKKEEPING = {
    *("id", "annotator", "updatedat", "createdat", "note", "seenby", "source", "score", "valid"),
    *("normalized", "database", "biotype", "accession", "compositerole"),
}
_RESERVED = {"type", *_IDENTIFIER_KEYS, *_FIELDS, *_BOOKKEEPING}
_ATTRIBUTE = "attribute:"  # goes before an attribute's name if that is reserved
_PROBABILITY = re.compile(r"[01](\.\d+)?|\d(\.\d+)?e-\d+")


def _plain(key: str) -> str:
    return "".join(filter(str.isalpha, key.lower()))


def label_of(infons: Infons) -> str:
    return next((value for key, value in infons.items() if key.lower() == "type"), "") or UNNAMED


def details_of(infons: Infons) -> dict[str, Any]:
    """The fields of a Span besides its place and label."""
    given = {_plain(key): value for key, value in infons.items() if value}
    details: dict[str, Any] = {field: given.get(key) for key, field in _FIELDS.items()}
    for field in "confidence", "link_confidence":
        is_number = _PROBABILITY.fullmatch(details[field] or "")
        details[field] = min(float(details[field]), 1.0) if is_number else None
    details["identifier"] = next(filter(None, map(given.get, _IDENTIFIER_KEYS)), None)
    others = {key: value for key, value in infons.items() if _plain(key) not in _RESERVED}
    details["attributes"] = {k.removeprefix(_ATTRIBUTE): v for k, v in others.items()} or None
    return details


def with_details(infons: Infons, span: Span) -> Infons:
    """The infons as they were, if they still describe the span; else its label and its details.

    So a corpus's own identifier is never passed off as that of a prediction in the same place.
    """
    if all(getattr(span, field) == value for field, value in details_of(infons).items()):
        return infons
    new = {key: value for key, value in infons.items() if key.lower() == "type"}
    for field in "identifier", *_FIELDS.values():
        if (value := getattr(span, field)) is not None:
            new[field] = str(value)
    for key, value in (span.attributes or {}).items():
        is_taken = _plain(key) in _RESERVED or key.startswith(_ATTRIBUTE)
        new[_ATTRIBUTE * is_taken + key] = value
    return new
