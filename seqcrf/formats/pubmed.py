"""PubMed's XML downloads. The text is the title and the abstract's parts, joined by spaces."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from seqcrf.formats.common.elements import inner_text, records
from seqcrf.formats.common.source import Source
from seqcrf.text.document import Document

ROOTS = {"PubmedArticleSet", "PubmedBookArticleSet"}
RECORDS = {"PubmedArticle", "PubmedBookArticle"}
_TITLES = ("ArticleTitle", "VernacularTitle", "BookTitle")  # the first that an article has
_ABSTRACTS = ("Abstract", "OtherAbstract")
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LAYOUT = re.compile(r"(?<! ) *[\t\r\n][ \t\r\n]*")


def read(source: Source) -> Iterator[Document]:
    for number, (line, article) in enumerate(records(source, ROOTS, RECORDS), 1):
        yield from source.parse(line, _document, article, source.numbered(number))


def _document(article: Element, default_id: str) -> Document:
    titles = (_flattened(article.find(f".//{name}")) for name in _TITLES)
    parts = [next(filter(None, titles), "")]
    abstracts = (each for name in _ABSTRACTS for each in article.iterfind(f".//{name}"))
    parts += next(filter(None, map(_sections, abstracts)), [])
    name = inner_text(article.find("*/PMID")).strip() or default_id
    return Document(name, " ".join(parts), meta={"title_end": len(parts[0])})


def _sections(abstract: Element) -> list[str]:
    parts = [(each.get("Label"), _flattened(each)) for each in abstract.iterfind("AbstractText")]
    return [
        body if label in (None, "", "UNLABELLED") else f"{label}: {body}"
        for label, body in parts
        if body
    ]


def _flattened(element: Element | None) -> str:
    return "" if element is None else _LAYOUT.sub(" ", _text(element)).strip()


def _text(element: Element) -> str:
    """Without markup, but with 10<sup>9</sup> as 10⁹ and not 109."""
    text = element.text or ""
    for child in element:
        inner = _formula(child) if _name(child) == "math" else _text(child)
        if child.tag == "sup":
            inner = _raised(inner)
        elif child.tag == "sub" and text[-1:].isdecimal() and inner[:1].isdecimal():
            inner = f"_{inner}"
        text += inner + (child.tail or "")
    return text


def _formula(element: Element) -> str:
    """MathML on one line. The white space between its elements is only layout."""
    name, parts = _name(element), list(map(_formula, element))
    if name.startswith("annotation"):  # the same again, as TeX
        return ""
    if name in ("msup", "msubsup") and parts:
        parts[-1] = _raised(parts[-1])
    if name == "msqrt":
        return f"√({''.join(parts)})"
    if name == "mfrac":
        return "/".join(each if each.isalnum() else f"({each})" for each in parts)
    return " " if name == "mspace" else "".join(parts) or (element.text or "").strip()


def _name(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def _raised(text: str) -> str:
    if all(ord(each) in _SUPERSCRIPTS for each in text):
        return text.translate(_SUPERSCRIPTS)
    return f"^{text}" if text.lstrip("+-−")[:1].isdecimal() else text
