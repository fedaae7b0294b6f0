import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.crf import Sequences, viterbi
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.terms import Terms
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model import tagger
from seqcrf.model.coding import Coding
from seqcrf.reference.crf import all_paths
from seqcrf.reports.explanation.explainer import weighted_attributes
from seqcrf.text.splitting import split
from seqcrf.text.tags import chunks_to_tags, tags_to_chunks
from seqcrf.text.tokeniser import Tokeniser


def found(documents):
    return [[(s.start, s.end, s.label, s.confidence) for s in each.spans] for each in documents]


def test_it_learns(model, full_model, notes):
    for each in model, full_model:
        assert seqcrf.evaluate(notes[40:], each.tag_many(notes[40:])).f1 > 0.55


def test_tagging_gives_the_scores_that_training_sees(full_model, notes):
    batch, scores, _ = full_model.scored(notes[38:42])
    matrix, weights, _ = weighted_attributes(full_model, batch)
    assert np.allclose(scores[:, : weights.shape[1]], matrix @ weights, rtol=0, atol=1e-10)


def test_confidences_and_n_best_equal_enumeration(model):
    text = "severe chest pain aspirin"
    batch, scores, _ = model.scored([Document("", text)])
    paths, totals = all_paths(scores[:, : model.chain.labels], model.chain)
    chances = np.exp(totals - np.logaddexp.reduce(totals))
    ranked = model.n_best(text, 6)
    assert [chance for _, chance in ranked] == pytest.approx(np.sort(chances)[::-1][:6])
    assert ranked[0][0] == model.tag(text)
    names, starts, ends = np.array(model.coding.labels), batch.tokens.starts, batch.tokens.ends
    legal = [(tags_to_chunks(names[path]), p) for path, p in zip(paths, chances, strict=True) if p]
    spans = [span for document, _ in ranked for span in document.spans]
    assert len(spans) > 6
    for span in spans:
        chunk = (starts.searchsorted(span.start), ends.searchsorted(span.end) + 1, span.label)
        chance = sum(p for chunks, p in legal if chunk in chunks)
        assert span.confidence == pytest.approx(model.calibrator(chance))


def test_n_best_combines_sentences(model):
    parts = ["She has a cough.", "We gave oxygen."]
    one, two = ([chance for _, chance in model.n_best(part, 8)] for part in parts)
    ranked = model.n_best(" ".join(parts), 8)
    assert [p for _, p in ranked] == pytest.approx(sorted(np.outer(one, two).flat)[::-1][:8])
    assert len({str(document.spans) for document, _ in ranked}) == 8


@given(st.integers(0, 2**32), st.integers(1, 3))
def test_decoding_is_legal_whatever_the_scores(seed, kinds):
    coding = Coding(tuple("abc"[:kinds]))
    scores = np.random.default_rng(seed).normal(0, 100, (12, len(coding.labels)))
    path = viterbi(scores, coding.rules(), Sequences([0, 1, 5, 12]))
    mentions = coding.decode(path)
    chunks = [(a, b, coding.kinds[kind]) for a, b, kind in zip(*mentions, strict=True)]
    assert chunks_to_tags(chunks, 12, "BIOES") == [coding.labels[label] for label in path]
    assert coding.encode(12, mentions).tolist() == path.tolist()
    assert not any(a < cut < b for a, b, _ in chunks for cut in (1, 5))


def test_batches_threads_and_the_word_cache_change_nothing(full_model, notes, monkeypatch):
    alone = found(map(full_model.tag, notes))
    assert found(full_model.tag_many(notes, threads=1)) == alone
    monkeypatch.setattr(tagger, "BATCH_CHARACTERS", 1500)
    monkeypatch.setattr(tagger, "WORD_CACHE_BYTES", 200_000)
    assert found(full_model.tag_many(notes, threads=3)) == alone
    with ThreadPoolExecutor(4) as pool:
        assert found(pool.map(full_model.tag, notes)) == alone
    assert found(pickle.loads(pickle.dumps(full_model)).tag_many(notes)) == alone


def test_tag_many_is_lazy(model):
    endless = (f"Fever on day {day}." for day in count())
    assert [document.id for document in islice(model.tag_many(endless), 3)] == ["1", "2", "3"]


@pytest.mark.parametrize("before", ["", "\ufeff", "😀 e\u0301\u00a0\r\n\r\n", "\0\ud800\n\n"])
def test_offsets_count_the_characters_of_the_untouched_text(model, before):
    text = before + "She has hypertension."
    (span,) = model.tag(text).spans
    assert text[span.start : span.end] == span.text == "hypertension"


@given(texts=st.lists(st.text() | st.text("aA1 .(\n)-"), max_size=3))
def test_any_text_can_be_tagged(full_model, texts):
    for text, document in zip(texts, full_model.tag_many(texts), strict=True):
        assert document.text == text
        assert all(
            text[s.start : s.end] == s.text and 0 <= s.confidence <= 1 for s in document.spans
        )


def test_spans_keep_to_a_documents_own_tokens(model):
    text = "She has fever/aspirin today"
    assert "fever" in [span.text for span in model.tag(text).spans]
    own = [(0, 3), (4, 7), (8, 21), (22, 27)]
    starts, ends = zip(*own, strict=True)
    spans = model.tag(Document("1", text, sentences=[own])).spans
    assert all(span.start in starts and span.end in ends for span in spans)


def test_a_span_that_is_a_term_or_its_abbreviation_carries_the_identifier(full_model):
    spans = full_model.tag("She has cystic fibrosis (CF) and a cough. We gave aspirin.").spans
    identifiers = {span.text: span.identifier for span in spans}
    assert identifiers == {"cystic fibrosis": "X:1", "CF": "X:1", "a cough": None, "aspirin": "X:5"}


def test_plain_tags(pos_model, word_classes):
    assert seqcrf.evaluate(word_classes[40:], pos_model.tag_many(word_classes[40:])).accuracy > 0.99
    tags = [(span.text, span.label) for span in pos_model.tag("an x-ray!").spans]
    assert tags == [("an", "WORD"), ("x-ray", "JOINED"), ("!", "OTHER")]


def test_the_input_is_left_as_it_was_and_what_is_not_text_is_refused(model):
    document = Document("x", "She has fever.", [Span(0, 3, "gold")])
    assert model.tag(document).id == "x"
    assert document.spans == [Span(0, 3, "gold")]
    with pytest.raises(InputError, match="text 2 is None"):
        list(model.tag_many(["a", None]))


def test_a_lexicon_knows_acronyms_in_a_sentence_of_capitals():
    terms = Lexicon.from_terms("terms", [("MI", "disorder", "X:1", True)])
    tokens, _ = split([Document("", "She is well. HISTORY OF MI IN MARCH.")], Tokeniser(), False)
    batch = Batch(tokens, WordTypes(), Strings())
    assert batch.types.words[batch.words[6]] == "mi"
    assert Terms(terms, 1).matches(batch).first.tolist() == [6]
