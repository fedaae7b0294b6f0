import html
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import seqcrf
from seqcrf import Document, InputError, Span, pages

MARKUP = "<img src=/leak><script>document.title=1</script>\"'&amp;$\\x$糖"
CHARTS = {"tagged": 0, "report": 1, "comparison": 2, "explanation": 0, "model": 1, "corpus": 0}

# Reads each page as the browser laid it out.
PROBE = """<meta charset=utf-8><link rel=icon href=data:,><pre id=out></pre>%s<script>
onload = () => out.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(
  ({contentDocument: page}) => ({
    text: page.body.innerText,
    scripts: page.scripts.length,
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    too_wide: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  })))
</script>"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Every kind of page, with markup in the text, the ids, the labels and the names."""
    folder = tmp_path_factory.mktemp("site")
    texts = [f"gout {i} {MARKUP}" for i in range(6)]
    gold = [Document(MARKUP + text, text, [Span(0, 4, MARKUP, "gout")]) for text in texts]
    rich_model = seqcrf.train(gold, threads=1)
    gold[0].spans.append(Span(7, len(texts[0]), "other", MARKUP, identifier=MARKUP))
    seqcrf.write(gold, folder / "tagged.html")
    seqcrf.write(gold, folder / "gold.jsonl")
    embeddings = {MARKUP: "@corpus"}
    results = {
        "report": seqcrf.report(gold, rich_model.tag_many(gold)),
        "comparison": seqcrf.compare(
            gold, ["A", "K"], embeddings=embeddings, folds=2, min_documents=1, t_test=False
        ),
        "explanation": seqcrf.explain(rich_model, texts[0]),
        "model": seqcrf.inspect(rich_model),
        "corpus": seqcrf.inspect(folder / "gold.jsonl"),
    }
    for name, result in results.items():
        pages.save(result, folder / f"{name}.html")
    return folder


@pytest.mark.parametrize("name", CHARTS)
def test_users_text_is_escaped_and_nothing_points_outside(site, name):
    page = (site / f"{name}.html").read_text("utf-8")
    assert html.escape(MARKUP) in page
    assert "<script" not in page and "<img src=/" not in page and "://" not in page


def test_pages_in_a_browser(site, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("no chromium")
    frames = "".join(f"<iframe width=400 src={name}.html></iframe>" for name in CHARTS)
    (site / "probe.html").write_text(PROBE % frames)
    asked = set()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.add(self.path)

    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    command.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/probe.html"
        done = subprocess.run([*command, address], capture_output=True, check=True, timeout=120)
        server.shutdown()
    seen = json.loads(html.unescape(re.search('"out">(.*?)</pre>', done.stdout.decode())[1]))
    assert asked == {f"/{name}.html" for name in ["probe", *CHARTS]}
    for page, charts in zip(seen, CHARTS.values(), strict=True):
        assert MARKUP in page.pop("text")
        assert page == {"scripts": 0, "drawn": [True] * charts, "too_wide": False}


def test_a_page_without_matplotlib_keeps_its_tables(rich_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = pages.page(seqcrf.inspect(rich_model))
    assert "pip install matplotlib" in page and "<table>" in page and "<img" not in page


def test_a_notebook_shows_the_whole_text_and_every_mention():
    spans = [Span(0, 10, "Disease", confidence=0.5), Span(6, 10, "Inner")]
    shown = Document("1", "acute gout <b>", spans)._repr_html_()
    words = html.unescape(re.sub("<[^>]*>", "|", shown))
    assert re.sub(r"\|+", "|", words) == "|acute |gout|Inner|Disease 0.50| <b>|"
    assert ["border:" in style for style in re.findall("<mark(.*?)>", shown)] == [False, True]


def test_a_page_is_refused_as_input(site):
    with pytest.raises(InputError, match="HTML"):
        seqcrf.read(site / "tagged.html")
