"""The keys that readers put in `Document.meta`: each one's shape, and what losing it is called."""

from typing import Any

KEYS: dict[str, tuple[Any, str]] = {
    "title_end": (int, "title boundaries"),
    "relations": ([[str]], "PubTator relation rows"),
    "mention_columns": ([(int, int, str, [str])], "extra PubTator columns"),
    "columns": ([[str]], "documents' extra CoNLL columns"),
    "comments": ([(int, str)], "CoNLL comment lines"),
    "fields": (dict, "other fields"),
}
COUNTED_BY_ITEM = {"relations", "mention_columns", "comments", "fields"}  # the rest, by document
