import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import seqcrf
from seqcrf import Document, Span, crf
from seqcrf.model.brackets import keep_pairs
from seqcrf.model.coding import Coding
from seqcrf.text.tokeniser import Tokeniser


def balanced(text):
    while "()" in (text := "".join(filter("()[]".__contains__, text))) or "[]" in text:
        text = text.replace("()", "").replace("[]", "")
    return not text


@given(st.text("()[]a ", min_size=1, max_size=16).filter(str.strip), st.integers(0, 99))
def test_no_mention_is_left_with_half_a_pair_and_the_path_stays_the_best(text, seed):
    coding, tokens = Coding(("x", "y")), Tokeniser().split([text, text])
    scores = np.random.default_rng(seed).normal(size=(len(tokens), 9))
    chain, sentences = coding.rules(), crf.Sequences(tokens.sentences)
    path = crf.viterbi(scores, chain, sentences)
    keep_pairs(tokens, coding, chain, scores, path)
    words = tokens.words()
    assert all(balanced("".join(words[a:b])) for a, b, _ in zip(*coding.decode(path), strict=True))
    assert (crf.viterbi(scores, chain, sentences) == path).all()


def test_a_corpus_that_marks_half_a_pair_is_followed():
    items = [Document(c, f"Step {c}) is next.", [Span(5, 7, "item")]) for c in "abcdefghijkl"]
    assert [span.text for span in seqcrf.train(items).tag("Step m) is next.").spans] == ["m)"]


def test_a_sentence_of_many_strays_takes_few_passes(monkeypatch):
    coding, tokens, passes = Coding(("x",)), Tokeniser().split(["a ( b " * 500]), []
    scores = np.tile([[0.0, 3, 0, 0, 1], [0, 0, 0, 3, 0], [3, 0, 0, 0, 0]], (500, 1))
    path = crf.viterbi(scores, coding.rules(), crf.Sequences(tokens.sentences))
    assert path[:3].tolist() == [1, 3, 0]
    monkeypatch.setattr(
        "seqcrf.model.brackets.viterbi", lambda *given: passes.append(1) or crf.viterbi(*given)
    )
    keep_pairs(tokens, coding, coding.rules(), scores, path)
    assert path.tolist() == [4, 0, 0] * 500 and len(passes) < 10
