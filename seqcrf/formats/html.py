"""Tagged text as one self-contained page, and the frame that every other page shares.

A page has no script, and its policy forbids the browser to fetch anything.
"""

from collections import Counter
from collections.abc import Iterable
from typing import IO

from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document
from seqcrf.text.markup import Colours, escape, legend, render

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;color:#1b1f24;background:#fff;max-width:62rem;
margin:2rem auto;padding:0 1rem;overflow-wrap:break-word}
h1{font-size:1.6rem}h2{font-size:1.1rem;margin:2rem 0 .5rem}
article{border-top:1px solid #d8dde3;margin-top:1.5rem}article h2{margin-top:.8rem}
.wide{overflow-x:auto}table{border-collapse:collapse;font-size:.9rem}
th,td{padding:.25rem .7rem;text-align:left;vertical-align:top;border-bottom:1px solid #e4e8ec}
th{border-bottom:2px solid #aab2bb}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
.note{color:#57606a;font-size:.85rem}img{max-width:100%;display:block;margin:1rem 0}
details{margin:.4rem 0}details>:not(summary){margin-left:1rem}summary{cursor:pointer}
details[open]{margin-bottom:1.2rem}td:first-child{white-space:nowrap}
.bar{display:inline-block;height:.8em;background:#2166ac}.number .bar{background:#d9730d}
td:has(.bar){padding-inline:0}td.number:has(.bar){border-right:1px solid #57606a}
.scores{display:flex;flex-wrap:wrap;gap:1rem 3rem}
.scores b{display:block;font-size:2.4rem;line-height:1.1}
"""
CLOSING = "</body>\n</html>\n"


def opening(title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width,initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n<title>{escape(title)}</title>\n'
        f"<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{escape(title)}</h1>\n"
    )


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    colours, counts = Colours(), Counter[str]()
    # The legend is known only at the end, so it is written there and shown first.
    out.write(opening("Tagged text") + '<main style="display:flex;flex-direction:column">\n')
    for document in documents:
        counts.update(span.label for span in document.spans)
        heading = f"<h2>{escape(document.id)}</h2>"
        out.write(
            f"<article>{heading}\n{render(document.text, document.spans, colours)}</article>\n"
        )
    out.write(f'<nav class="legend" style="order:-1">{legend(counts, colours)}</nav>\n</main>\n')
    out.write(CLOSING)
