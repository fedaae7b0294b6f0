from dataclasses import replace

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, holographic
from seqcrf.features import groups, spelling
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.matrix import attribute_matrix
from seqcrf.text.tokeniser import Tokeniser


def attributes(model, text):
    """The readable attributes of each token, whether or not the model has weights for them."""
    batch = Batch(Tokeniser().split([text]), WordTypes(), Strings(open=True))
    batch.first_pass = model.scored([Document("", text)])[0].first_pass
    extractor = model.scorer.extractor
    matrix, keys = attribute_matrix(extractor, batch)
    names = np.array([extractor.name(key, batch.strings.listed()) for key in keys.tolist()])
    return [set(names[row.nonzero()[0]]) for row in matrix.flattened().toarray()]


def test_shapes_and_patterns():
    assert [spelling.looks(w).shape for w in ("Leukaemia", "BRCA1", "β2")] == [
        "Aaaaa",
        "AAAA0",
        "a0",
    ]
    assert spelling.looks("IL-22").brief_shape == "A-0"
    assert set(spelling.looks("II").patterns) == {
        *("initial capital", "all capitals", "inner capital", "Roman numeral")
    }


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("Un", {"word=ponies"}),
        ("Nm", {"stem=poni"}),
        ("O", {"shape=Aaaaa", "brief shape=Aa", "pattern=initial capital"}),
        ("Bg", {"bigram[-1]=two ponies", "bigram=ponies ran"}),
        ("Nm+Cc", {"stem[-1]=two", "stem=poni", "stem[+1]=ran", "stem[+2]=."}),
        ("ngrams", {f"3-gram={g}" for g in ("pon", "oni", "nie", "ies")}
         | {f"4-gram={g}" for g in ("poni", "onie", "nies")}),
        ("Ax", {f"prefix{len(p)}={p}" for p in ("po", "pon", "poni")}
         | {f"suffix{len(s)}={s}" for s in ("es", "ies", "nies", "onies")}),
    ],
)  # fmt: skip
def test_each_group_gives_its_own_features_and_stays_in_the_sentence(notes, features, expected):
    model = seqcrf.train(notes[:2], features=features, max_iterations=1)
    assert attributes(model, "Rest. Two Ponies ran. Stop")[3] == expected | {"bias"}


def test_the_papers_names():
    assert groups.parse("AD") == ["word", "orthography", "affixes", "ngrams", "window", "clusters"]
    assert groups.parse("O+Nm+POS") == groups.parse("orthography, STEM,pos")
    with pytest.raises(InputError, match="no feature group 'stems'; choose from"):
        groups.parse("stems")
    with pytest.raises(InputError, match="clusters needs --text or --vectors"):
        groups.choose("AD", vectors=False, lexicons=False, pos=False)


def test_an_abbreviation_sees_its_long_form_throughout_its_document(full_model):
    rows = attributes(
        full_model, "CF is rare. She has cystic fibrosis (CF). So CF runs in families."
    )
    wanted = {"word[long form's last word]=fibrosis", "word[long form's first word]=cystic"}
    wanted.add("lexicon1 match[long form's last word]=disorder, last")
    assert [token for token, row in enumerate(rows) if wanted <= row] == [0, 9, 13]


def test_overlapping_terms_of_two_groups_both_count(full_model):
    chest = attributes(full_model, "No chest pains")[1]
    assert {"lexicon1 match=disorder, first", "lexicon1 second match=anatomy, whole"} <= chest


def test_tokens_take_the_tag_of_the_pos_models_larger_token(full_model):
    rows = attributes(full_model, "A well-known x-ray, 2")
    tags = [next(name[4:] for name in row if name.startswith("pos=")) for row in rows]
    assert tags == ["WORD", *["JOINED"] * 6, "OTHER", "OTHER"]


def test_a_repeat_of_a_mention_is_favoured(model):
    text = "She was diagnosed with severe zorbitis. Severe zorbitis 2019."
    rows = attributes(model, text)
    assert "repeat=first" in rows[7]
    assert "repeat=last" in rows[8]
    plan = dict(model.plan) | {"repeat": []}
    without = replace(model, plan=plan)

    def last_confidence(tagger):
        return sum(span.confidence for span in tagger.tag(text).spans if span.start == 40)

    assert last_confidence(model) > last_confidence(without)


def test_clusters_are_the_nearest_centres_of_the_papers_vectors(full_model):
    clusters, words = full_model.knowledge.clusters, ["fever", "and", "qwzx"]
    rows = attributes(full_model, " ".join(words))

    def unit(vector):
        return vector / np.linalg.norm(vector)

    def nearest(name, vector):
        return f"={((clusters.centres[name] - vector) ** 2).sum(axis=1).argmin()}"

    narrow, _, wide = (space.matrix[space.rows(words[:2])] for space in clusters.spaces)
    lexical = holographic.encode(words)
    sentence = unit(np.r_[unit(wide.sum(axis=0)), unit(lexical.sum(axis=0))])
    bigram = unit(np.r_[unit(wide[1]), unit(lexical[1:].sum(axis=0))])
    assert "words1/128" + nearest("words1/128", narrow[0]) in rows[0]
    assert "words3/1024[-2]" + nearest("words3/1024", wide[0]) in rows[2]
    assert "spelling/256" + nearest("spelling/256", lexical[2]) in rows[2]
    assert "sentences/256" + nearest("sentences/256", sentence) in rows[1]
    assert "bigrams/512[-1]" + nearest("bigrams/512", bigram) in rows[2]
    assert not any(name.startswith(("words1/128=", "vector1=")) for name in rows[2])


def test_names_of_groups_do_what_they_say_or_are_refused():
    def chosen(name):
        return groups.choose(name, vectors=True, lexicons=False, pos=False)

    assert chosen("Default") == chosen(None)
    assert set(chosen("all")) == set(groups.GROUPS) - {"pos", "lexicons", "states"}
    assert groups.parse("Bg") == ["bigrams"] and groups.parse("B,G") == groups.parse("b+g")
    for name in "BG", "GB", "bg", "ALL,word", "glad", "AA":
        with pytest.raises(seqcrf.InputError):
            groups.parse(name)
