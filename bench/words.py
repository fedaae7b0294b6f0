"""Text as the words that vectors are learnt from, the same for seqcrf and its peers."""

from seqcrf.base.files import expand, open_text
from seqcrf.text.normalise import normalise
from seqcrf.text.tokeniser import Tokeniser


def lines_of_words(text, wanted=lambda _: True):
    """Of the lines whose number within their file is wanted."""
    for path in expand(text):
        with open_text(path) as lines:
            for number, line in enumerate(lines):
                if wanted(number):
                    yield list(map(normalise, Tokeniser().split([line]).words()))
