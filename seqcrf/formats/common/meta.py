"""The keys that readers put in `Document.meta`: each one's shape, and what losing it is called."""

from typing import Any

_INFONS = {str: str}
_ANNOTATION = {"id": str, "infons": _INFONS, "text": str}
_PART: dict[Any, Any] = {
    "id": str,
    "infons": _INFONS,
    "offset": int,
    "length": int,
    "text": str,
    "annotations": [_ANNOTATION | {"locations": [{"offset": int, "length": int}]}],
    "relations": [{"id": str, "infons": _INFONS, "nodes": [{"refid": str, "role": str}]}],
}
_PART["sentences"] = [_PART]
BIOC_RECORD = _PART | {"passages": [_PART]}

KEYS: dict[str, tuple[Any, str]] = {
    "title_end": (int, "title boundaries"),
    "relations": ([[str]], "PubTator relation rows"),
    "mention_columns": ([(int, int, str, [str])], "extra PubTator columns"),
    "columns": ([[str]], "documents' extra CoNLL columns"),
    "comments": ([(int, str)], "CoNLL comment lines"),
    "conllu": ([str], "documents' CoNLL-U columns"),
    "brat_mentions": (
        [(str, str, [(int, int)])],
        "documents' brat ids and links between fragments",
    ),
    "brat_rows": ([str], "brat relations, events and notes"),
    "brat_attributes": ([(str, str)], "documents' brat ids of attributes"),
    "bioc": (BIOC_RECORD, "documents' BioC passages, infons and relations"),
    "fields": (dict, "other fields"),
}
COUNTED_BY_ITEM = {"relations", "mention_columns", "comments", "brat_rows", "fields"}
