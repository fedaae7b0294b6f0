import json
import os
import pickle
import random
import re

import pytest

import seqcrf
from seqcrf import InputError
from seqcrf.concepts.assertion import cues

FRENCH = """\
# Un exemple
[négation = non; default]
<preuve> = signe | signes

[stop phrase]
. | <sentence> | mais

[négation = oui; forward; until phrase]
(pas|absence) (de|d') | sans (<preuve> de|) | ni

[négation = oui; backward; within 1]
absente {.}

[pseudo]
sans doute

[section = antécédents]
antécédents | atcd
"""


@pytest.fixture
def attributes(model, marked, tmp_path):
    def attributes(cue_text, text):
        (tmp_path / "cues.txt").write_bytes(cue_text.encode())
        tagged = model.tag(marked(text), cues=tmp_path / "cues.txt", keep_spans=True)
        return [span.attributes for span in tagged.spans]

    return attributes


@pytest.mark.parametrize(
    "saved", [FRENCH, "\ufeff" + FRENCH.replace("\n", " \r\n"), FRENCH.replace(" | ", "\t|\t")]
)
def test_a_file_replaces_the_built_in_cues(attributes, saved):
    text = "Pas d’«œdème» mais «toux», no «rash». Sans doute «grippe». «Gale», «fièvre» absente."
    found = [each["négation"] for each in attributes(saved, text)]
    assert found == ["oui", "non", "non", "non", "non", "oui"]
    assert attributes(saved, "ATCD : «asthme»") == [{"négation": "non", "section": "antécédents"}]


def test_a_file_extends_the_built_in_cues(attributes):
    more = "[built-in]\n[negated = yes; forward; until sentence]\nnix\n[pseudo]\nwithout"
    found = attributes(more, "Nix «gout». No «rash». Without «pain». «Cough».")
    assert [each["negated"] for each in found] == ["yes", "yes", "no", "no"]


def test_a_scope_ends_at_its_distance_and_at_a_paragraph(attributes):
    rules = "[n = 0; default]\n[n = 1; forward; within 2]\nno\n[n = 2; backward]\ngone"
    found = attributes(rules, "no «a» «b» «c»\n\n«d». «e» gone «f» no\n\n«g»")
    assert [each["n"] for each in found] == ["1", "1", "0", "2", "2", "0", "0"]


START = "[n = no; default]\n[n = yes; forward]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no cues"),
        ("no\nnot", "line 1: phrases need a rule above"),
        ("[n = yes; forward]\nno", "line 1: n has no default"),
        ("[n = yes; forwards]", "line 1: 'forwards' is no part of a rule"),
        ("[n = yes]", "line 1: a rule needs one direction"),
        ("[forward]", "line 1: a cue or a default gives one value"),
        ("[n = yes; forward", "line 1: a rule must end in ]"),
        ("[n = yes; forward; within 101]", "within 1 to 100"),
        (START + "[n = yes; backward; until end]", "line 3: there is no [stop end]"),
        (START + "(no|not", "line 3: a ) is missing"),
        (START + "no)", "line 3: this ) closes nothing"),
        (START + "no |", "line 3: a phrase here has no word"),
        (START + "a {b} c", "line 3: braces may stand only"),
        (START + "no <paragraph>", "line 3: <paragraph> may only"),
        (START + "<verb> no", "line 3: <verb> is not defined"),
        (START + "<line> = x", "line 3: <line> has a fixed meaning"),
        (START + "(a|b|c|d) " * 20, "line 3: this is over 200,000 phrases"),
        (START + "(" * 5000, "line 3: brackets are nested"),
        (START + "[skip]\nof course", "line 4: 'of course' has too many words"),
    ],
)
def test_a_mistake_is_named_with_its_line(attributes, text, message):
    with pytest.raises(InputError, match=f"cues.txt.*{re.escape(message)}"):
        attributes(text, "«a»")


def test_cues_reach_a_worker_process_as_their_text():
    assert pickle.loads(pickle.dumps(cues.built_in())).phrases == cues.built_in().phrases


def test_the_printed_cues_are_the_built_in_ones(run, tmp_path):
    (tmp_path / "cues.txt").write_text(run("tag", "--show-cues"), "utf-8")
    command = "tag", "model.seqcrf", "test.jsonl"
    built_in = run(*command, "--assertion")
    assert built_in == run(*command, "--cues", tmp_path / "cues.txt") != run(*command)


def test_a_resumed_run_notices_other_options_and_other_cues(model, notes, tmp_path):
    seqcrf.write(notes[:2], source := tmp_path / "notes.jsonl")
    own = tmp_path / "cues.txt"

    def is_tagged(**options):
        return seqcrf.tag_files(model, source, tmp_path / "out", **options).tagged == 1

    assert is_tagged() and not is_tagged()
    assert is_tagged(assertion=True) and not is_tagged(assertion=True)
    assert is_tagged(assertion=True, keep_spans=True)
    for value in "a", "b":
        own.write_text(f"[n = {value}; default]\n[n = yes; forward]\nnix")
        assert is_tagged(cues=own) and not is_tagged(cues=own)
    first = (tmp_path / "out" / "notes.jsonl.jsonl").read_text().splitlines()[0]
    assert json.loads(first)["spans"][0]["attributes"] == {"n": "b"}


def test_a_damaged_file_gives_verdicts_or_an_input_error(model, tmp_path):
    junk = [*"(){}[]|<>;=\\\n\0", "<line>", "<paragraph>", "<number>", "[skip]", "section", "0"]
    text, rng, read = "ATCD:\nSans signe de toux. Toux absente.", random.Random(0), 0
    note = seqcrf.Document("", text, [seqcrf.Span(20, 24, "D"), seqcrf.Span(26, 30, "D")])
    for _ in range(cases := int(os.environ.get("FUZZ_CASES", "100"))):
        pieces = re.findall(r"\w+|\W", FRENCH)
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.choice([0, 1, 5])] = [rng.choice(rng.choice([junk, pieces]))]
        (tmp_path / "cues").write_text("".join(pieces), "utf-8")
        try:
            spans = model.tag(note, cues=tmp_path / "cues", keep_spans=True).spans
        except InputError as error:
            assert str(tmp_path) in str(error)
        else:
            read += all(span.attributes for span in spans)
    assert cases / 10 < read < cases
