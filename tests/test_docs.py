"""The docs' examples run, their links resolve, and the options that they name exist.

A page's examples run in order, in a folder where the demo's notes stand in for every file named.
"""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import seqcrf
from seqcrf.cli import VERBS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"(?:^|\| |&& |\$ )seqcrf ([^|&\n]*)", re.M)
NETWORK = re.compile(r"seqcrf fetch|--scheduler|scheduler=")  # examples that are not run
OWN_VERBS = set(VERBS) - {"crfsuite"}  # which, with no `seqcrf` before it, is the peer
NCBI = [f"ncbi/NCBI{part}set_corpus.txt" for part in ("train", "develop", "test")]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return FENCE.findall(page.read_text("utf-8"))


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def shell_lines(code):
    return code.replace("\\\n", " ").splitlines()


def run(*arguments, input=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == 0, f"seqcrf {arguments}\n{result.output}"
    return result.stdout


def run_line(line):
    """Run seqcrf's part of a shell line in this process, which saves a start-up for each."""
    words, piped = shlex.split(line, comments=True), None
    if words[:1] == ["echo"] and words[2:3] == ["|"]:
        piped, words = words[1], words[3:]
    if words[:1] != ["seqcrf"] or NETWORK.search(line):
        return
    if "|" in words:
        words = words[: words.index("|")]
    redirected = {}
    while words[-2] in ("<", ">"):
        *words, sign, name = words
        redirected[sign] = Path(name)
    output = run(*words[1:], input=redirected["<"].read_bytes() if "<" in redirected else piped)
    if ">" in redirected:
        redirected[">"].write_text(output, "utf-8")


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    run("demo", "-o", folder)
    train, test = (seqcrf.read(folder / f"{name}.jsonl") for name in ("train", "test"))

    def put(content, *names):
        for path in map(folder.joinpath, names):
            path.parent.mkdir(exist_ok=True)
            if isinstance(content, list):
                seqcrf.write(content, path, "pubtator" if path.suffix == ".txt" else None)
            else:
                data = content.encode() if isinstance(content, str) else content
                path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)

    put(train[:12], "train.txt", "corpus.txt", "a.txt", NCBI[0])
    put(test, "test.txt", "dev.txt", "more/b.txt", "more.jsonl", "big.jsonl.gz", *NCBI[1:])
    seqcrf.write(test, folder / "notes", "brat")
    put(test[0].text, "note.txt")
    text = "\n".join(each.text for each in train) + "\nasthma ibuprofen aspirin" * 5
    put(text, "notes.txt")
    put("\n".join([text, *(each.text for each in test)]), "pubmed/abstracts.txt")
    put("aspirin\nibuprofen\n", "drugs.txt")
    put("DiseaseName\tDiseaseID\nAsthma\tMESH:D001249\n", "CTD_diseases.tsv.gz")
    put("[Term]\nid: DOID:1485\nname: cystic fibrosis\n", "doid.obo")
    put("She\tPRP\nhas\tVBZ\npain\tNN\n\nPain\tNN\nstops\tVBZ\n", "pos.conll")
    put((folder / "demo.seqcrf").read_bytes(), "model.seqcrf", "disease.seqcrf")
    run("tag", folder / "demo.seqcrf", folder / "test.txt", "-o", folder / "predicted.jsonl")
    run("embed", folder / "notes.txt", "-o", folder / "notes.bin")
    put("B-NP\tw=She\nB-VP\tw=has\nB-NP\tw=pain\n\n" * 2, "train.data", "test.data")
    return folder


def given_names():
    """What the pages' Python takes as read."""
    X, y = [[{"word": "chest"}, {"word": "pain"}, {"word": "today"}]], [["B", "I", "O"]]
    notes = ["Chest pain today."] * 20
    return {"seqcrf": seqcrf, "X": X, "y": y, "X_test": X, "y_test": y, "notes": notes}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples_run(page, stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "work"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    names = given_names()
    for language, code in blocks(page):
        if language == "python" and not NETWORK.search(code):
            exec(compile(code, f"an example in {page.name}", "exec"), names)
        elif language in ("", "sh", "bash"):
            for line in filter(COMMAND.search, shell_lines(code)):
                run_line(line)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def unknown_words(line):
    """The verb and the options, of what follows `seqcrf`, that the program does not have."""
    command, words = main, line.partition(" #")[0].split()
    while isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0]):
        verb = words.pop(0)
        if not (
            command := command.get_command(click.Context(command, resilient_parsing=True), verb)
        ):
            return [verb]
    known = {"-h", "--help", *(name for each in command.params for name in each.opts)}
    return [
        name
        for name in re.findall(r"(?<![^\s\[])--?[a-z][\w-]*", " ".join(words))
        if name not in known
    ]


@each_page
def test_verbs_and_options_exist(page):
    lines = re.findall(r"`([^`]+)`", prose(page))
    lines += [f"seqcrf {each}" for each in lines if each.partition(" ")[0] in OWN_VERBS]
    lines += [line for _, code in blocks(page) for line in shell_lines(code)]
    commands = [found for line in lines for found in COMMAND.findall(line)]
    assert not {line: unknown for line in commands if (unknown := unknown_words(line))}


@each_page
def test_python_names_exist(page):
    for owner, name in re.findall(r"`(seqcrf|Model)\.(\w+)", prose(page)):
        assert hasattr(seqcrf if owner == "seqcrf" else seqcrf.Model, name), f"{owner}.{name}"


def test_a_wrong_verb_or_option_is_noticed():
    assert unknown_words("trian a.txt") == ["trian"]
    assert unknown_words("crfsuite tag -m a --colour") == ["--colour"]


def test_the_manual_shows_every_verb():
    examples = "".join(code for _, code in blocks(ROOT / "docs/usage.md"))
    assert {line.split()[0] for line in COMMAND.findall(examples)} == set(VERBS)
