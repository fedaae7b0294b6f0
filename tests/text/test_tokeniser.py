import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf import Document, InputError
from seqcrf.text.sentences import MAX_TOKENS
from seqcrf.text.splitting import split, tokeniser_like
from seqcrf.text.tokeniser import Tokeniser


def sentences(text, tokeniser=None):
    found = (tokeniser or Tokeniser()).sentences(text)
    return [" ".join(text[start:end] for start, end in sentence) for sentence in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tay-Sachs (TSD), 2.5mg/kg", "Tay - Sachs ( TSD ) , 2.5mg / kg"),
        ("Sjo\u0308gren’s β-thalassaemia", "Sjo\u0308gren ’ s β - thalassaemia"),
        ("\ufeff10\u00a0mg\u200bdaily", "10 mg daily"),
        ("pain😀👍🏽ok", "pain 😀 👍🏽 ok"),
        ("肺炎CT", "肺 炎 CT"),
    ],
)
def test_tokens(text, expected):
    assert sentences(text) == [expected]


@pytest.mark.parametrize(
    "parts",
    [
        ["It was rare. ", "Was it (really)? ", "Yes."],
        ["Dr. Amin saw it, e.g. Fig. 2 vs. Table 1. ", "p53 was lost."],
        ["Lipase (EC 3. 1. 1. 13) fell in E. coli."],
        ['He said "no." ', "(We left.) ", "It ended."],
        ["Take 2.5 mg p.o. b.i.d. with food."],
        ["MEDICATIONS:\n", "1. Aspirin 81 mg\n", "2. metformin\n", "- insulin\n", "b) rest"],
        ["PLAN: 1. Start Zyrtec. ", "2. Review."],
        ["Medications:\n", "aspirin\n", "metformin 500 mg\n", "warfarin."],
        ["Aspirin\n", "warfarin"],
        ["HISTORY OF PRESENT ILLNESS\n", "She has had\nchest pain\n\n", "no fever"],
        ["The family history is notable for a grandmother who developed late\nHuntington disease."],
        ["Examination showed nothing of note in the chest or in the abdomen\n", "Neck: supple"],
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_sentences(parts, newline):
    expected = [" ".join(sentences(part)) for part in parts]
    assert sentences("".join(parts).replace("\n", newline)) == expected


def test_text_with_no_stop_is_cut_at_the_limit():
    lengths = list(map(len, Tokeniser().sentences("word " * (2 * MAX_TOKENS + 5))))
    assert lengths == [MAX_TOKENS, MAX_TOKENS, 5]


@given(st.lists(st.text() | st.text("aB1. \n\r(),:-\u0301"), max_size=4))
def test_tokens_hold_all_that_is_visible_and_batches_change_nothing(texts):
    tokens = Tokeniser().split(texts)
    assert (tokens.starts < tokens.ends).all()
    assert (tokens.ends[:-1] <= tokens.starts[1:]).all()
    assert [c for c in "".join(tokens.words()) if c.isprintable()] == [
        c for c in "".join(texts) if c.isprintable() and not c.isspace()
    ]
    alone = [len(sentence) for text in texts for sentence in Tokeniser().sentences(text)]
    assert (tokens.sentences[1:] - tokens.sentences[:-1]).tolist() == alone


def test_given_tokens_are_kept_or_cut_further():
    given_tokens = Document(
        "1", "IL-2 rose. It\nfell", sentences=[[(0, 4), (5, 10), (11, 13)], [(14, 18)]]
    )
    documents = [Document("0", "A-b. Cd"), given_tokens]
    kept, _ = split(documents, Tokeniser(), keep_given=True)
    assert kept.words() == ["A", "-", "b", ".", "Cd", "IL-2", "rose.", "It", "fell"]
    assert kept.sentences.tolist() == [0, 4, 5, 8, 9]
    cut, joined = split(documents, Tokeniser(), keep_given=False)
    assert [cut.words()[token] for token in joined] == ["-", "2", "."]
    assert cut.sentences.tolist() == [0, 4, 5, 11, 12]


def test_given_tokens_outside_the_text_are_refused():
    with pytest.raises(InputError, match="document x: its tokens"):
        split([Document("x", "ab", sentences=[[(0, 9)]])], Tokeniser(), keep_given=True)


def test_a_tokeniser_can_follow_a_corpus():
    tokeniser = tokeniser_like(["IL-2", "NF-kB", "-", "1,000", ",", ","])
    assert sentences("IL-2 - 1,000", tokeniser) == ["IL-2 - 1 , 000"]


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: Tokeniser().split("one text"), "single string"),
        (lambda: Tokeniser().split(["a", None]), "item 1"),
        (lambda: Tokeniser().split(iter(["a"])), "pass a list"),
        (lambda: Tokeniser().sentences(b"a"), "only strings"),
        (lambda: Tokeniser(["-"]), "joiners"),
    ],
)
def test_what_is_not_text_is_refused(misuse, cause):
    with pytest.raises(InputError, match=cause):
        misuse()
