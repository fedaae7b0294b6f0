import re

import pytest

from seqcrf import Document, Span


@pytest.fixture(scope="session")
def marked():
    """Makes a document of a text with its mentions in «guillemets»."""

    def marked(text, label="problem"):
        spans = [
            Span(found.start() - 2 * n, found.end() - 2 * n - 2, label, found[1])
            for n, found in enumerate(re.finditer("«(.*?)»", text, re.S))
        ]
        return Document("1", re.sub("[«»]", "", text), spans)

    return marked
