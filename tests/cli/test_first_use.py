"""What a new user meets: the list of verbs, slips of the hand, and shell completion."""

import zipfile

import pytest
from click.testing import CliRunner

from seqcrf.cli import main


def run(*arguments, **variables):
    return CliRunner().invoke(main, arguments, env=variables, prog_name="seqcrf")


def test_the_list_of_verbs_cuts_no_sentence_short():
    assert "..." not in run("--help").output.partition("Commands:")[2]


def test_a_mistyped_verb_gets_a_suggestion():
    result = run("trian")
    assert result.exit_code == 2 and "Did you mean 'train'?" in result.output


def test_text_in_place_of_a_file_is_told_how_to_get_in():
    assert "echo TEXT |" in run("tag", "model.seqcrf", "She has asthma.").output


def test_a_model_in_place_of_a_corpus_is_named(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "model.seqcrf", "w") as archive:
        archive.writestr("model.json", "{}")
    assert "zip file, such as a model" in run("convert", str(path)).output


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("tr", "plain,train"),
        ("train --merge", "plain,--merge-labels"),
        ("tag --to cs", "plain,csv"),
        ("train cor", "file,cor"),
        ("train a --dev cor", "file,cor"),
        ("crfsuite learn cor", "file,cor"),
    ],
)
def test_the_shell_completes_verbs_options_and_files(typed, offered):
    place = {"COMP_WORDS": f"seqcrf {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert run(_SEQCRF_COMPLETE="bash_complete", **place).output.split() == [offered]
