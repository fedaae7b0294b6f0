"""PubMed's XML downloads. The text is the title and the abstract's parts, joined by spaces."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from seqcrf.formats.common.elements import inner_text, records
from seqcrf.formats.common.source import Source
from seqcrf.text.document import Document

ROOTS = {"PubmedArticleSet", "PubmedBookArticleSet"}
RECORDS = {"PubmedArticle", "PubmedBookArticle"}


def read(source: Source) -> Iterator[Document]:
    for number, (line, article) in enumerate(records(source, ROOTS, RECORDS), 1):
        yield from source.parse(line, _document, article, source.numbered(number))


def _document(article: Element, default_id: str) -> Document:
    title = inner_text(article.find(".//ArticleTitle")) or inner_text(article.find(".//BookTitle"))
    parts = [title.strip()]
    for section in article.iterfind(".//Abstract/AbstractText"):
        if body := inner_text(section).strip():
            label = section.get("Label", "UNLABELLED")
            parts.append(body if label in ("", "UNLABELLED") else f"{label}: {body}")
    name = inner_text(article.find("*/PMID")).strip() or default_id
    return Document(name, " ".join(parts), meta={"title_end": len(parts[0])})
