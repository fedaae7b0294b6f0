import gzip

import pytest

from seqcrf.base.errors import InputError
from seqcrf.lexicons import read_lexicon, read_terms
from seqcrf.text.tokeniser import Tokeniser


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


@pytest.fixture(params=["clean", "windows"])
def read(request, tmp_path):
    def terms(name, text):
        if request.param == "windows":
            name, text = name + ".gz", "\ufeff\r\n" + text.replace("\n", "\r\n\r\n")
        return list(read_terms(write(tmp_path / name, text)))

    return terms


@pytest.mark.parametrize(
    "terms",
    [
        ["asthma", "Anemia, Hemolytic", "1,2-dichloroethane"],
        ["Anemia, Hemolytic", "Pain, Chest"],
        ["N,N-dimethylformamide", "2,4-dinitrophenol"],
        ["asthma", "name", "type"],
    ],
)
@pytest.mark.parametrize("top", ["", "# mine\n", "Term\n"])
def test_a_term_a_line(read, terms, top):
    assert read("a.txt", top + "\n".join(terms)) == [(term, "", "", True) for term in terms]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "Pain, Chest\tSign\tC0001\nfever\tsign\tC0002\n"),
        ("a.txt", 'C0001\t"Pain, Chest"\tSign\t\nC0002\tfever \tSign\t\n'),
        ("a.csv", '"Pain, Chest",Sign,C0001\n,,\nfever,Sign,C0002\n'),
        ("a.txt", '"Pain, Chest",Sign,C0001\nfever,Sign,C0002\n'),
        ("a.csv", "Pain, Chest;Sign;C0001\nfever;Sign;C0002\n"),
        ("a.txt", 'ID, Label, Notes, Term\nC0001, Sign, x, "Pain, Chest"\nC0002, Sign, , fever\n'),
        ("a.csv", 'Mine,,\nterm,group,id\n"Pain, Chest",Sign,C0001\nfever,Sign,C0002\n'),
        ("a.tsv", "Mine\nname\tsemantic_type\tCUI\nPain, Chest\tSign\tC0001\nfever\tSign\tC0002"),
    ],
)
def test_columns(read, name, text):
    expected = [("Pain, Chest", "Sign", "C0001", True), ("fever", "Sign", "C0002", True)]
    assert read(name, text) == expected


@pytest.mark.parametrize("title", ["Signs:\n", "Signs\n\n", "# mine\nOur signs{0}\nMarch\n{0}\n"])
@pytest.mark.parametrize("delimiter", "\t;|,")
def test_a_title_above_columns_with_no_header(tmp_path, title, delimiter):
    terms = ["chest pain", "fever", "rash"]
    rows = "".join(f"{term}{delimiter}sign\n" for term in terms)
    path = write(tmp_path / "a.txt", title.format(delimiter) + rows)
    assert list(read_terms(path)) == [(t, "sign", "", True) for t in terms]


@pytest.mark.parametrize("header", ["", "term\tgroup\n"])
def test_markdown_fences_are_no_terms(read, header):
    text = f"```tsv\n{header}fever\tsign\n```\n"
    assert read("a.tsv", text) == [("fever", "sign", "", True)]


def test_stray_quotes_in_separate_rows_are_part_of_their_terms(read):
    found = read("a.tsv", 'group\tterm\nsign\t"wet lung\nsign\tcough\ntool\tneedle 2"\n')
    assert [term[0] for term in found] == ['"wet lung', "cough", 'needle 2"']


@pytest.mark.parametrize("title", ["Our signs:", "Our signs\n=========", "Signs:\n---\nTerm"])
def test_a_title_above_a_list(read, title):
    assert [term[0] for term in read("a.txt", f"{title}\nfever\nrash\n")] == ["fever", "rash"]


@pytest.mark.parametrize(
    "text",
    [
        "chest pain\nfever\nrash\ngout\n",
        "Allergies:\nPlan:\nHistory:\nSigned:\n",
        "chest pain\nfever\tsign\nrash\tsign\ngout\nache\tsign\n",
        "chest pain\nfever\tsign\n",
    ],
)
def test_a_first_line_that_may_be_a_term_stays(read, text):
    lines = [line.split("\t")[0] for line in text.splitlines() if line]
    assert [term[0] for term in read("a.txt", text)] == lines


@pytest.mark.parametrize("delimiter", ",;|")
def test_a_stray_tab_does_not_change_the_delimiter(read, delimiter):
    text = "fever,sign\nchest\tpain,sign\nrash,sign\n".replace(",", delimiter)
    assert [term[1] for term in read("a.csv", text)] == ["sign"] * 3


def test_two_columns(read):
    assert read("a.txt", "fever,sign\n") == [("fever", "sign", "", True)]
    assert read("a.csv", "fever, sign\n") == [("fever", "sign", "", True)]
    assert read("a.txt", "fever\tHP:12\n") == [("fever", "", "HP:12", True)]
    assert read("a.csv", "term,notes\nfever,hot\n") == [("fever", "", "", True)]
    assert read("a.txt", "Name, Personal\nfever\n")[0] == ("Name, Personal", "", "", True)


@pytest.mark.parametrize(
    "text",
    [
        "Code,Description\nM10.9,gout\n",
        "name,ICD-10\ngout,M10.9\n",
        "diagnosis_code,term\nM10.9,gout\n",
        "M10.9,gout\n",
    ],
)
def test_codes_as_hospitals_list_them(read, text):
    assert read("a.csv", text) == [("gout", "", "M10.9", True)]


def test_a_row_whose_term_is_a_heading_is_no_header(read):
    assert [term[0] for term in read("a.csv", "name,C0027365\ngout,C0018099\n")] == ["name", "gout"]


def test_every_column_of_synonyms_is_read(read):
    text = "# Name\tID\tMESHSynonyms\tCuratedSynonyms\n#\nBluamine\tD1\tBlux|Azurol\tcyanum; BA\n"
    names = [term[0] for term in read("a.tsv", text)]
    assert names == ["Bluamine", "Blux", "Azurol", "cyanum", "BA"]


def test_a_folders_readme_holds_no_terms(tmp_path):
    write(tmp_path / "README.md", "These are ours")
    write(tmp_path / "signs.txt", "fever")
    assert [term[0] for term in read_terms(tmp_path)] == ["fever"]


def test_medic(read):
    text = (
        "# Terms of use, and so on\n# Fields:\n"
        "# DiseaseName\tDiseaseID\tAltDiseaseIDs\tDefinition\tSynonyms\tSlimMappings\n#\n"
        'Blue Toe\tMESH:D1\t\t"Blue, they say\tToe, Blue|BT\tSkin\nRed Ear\tOMIM:2\t\t\t\t\n'
    )
    assert read("a.tsv", text) == [
        ("Blue Toe", "", "MESH:D1", True),
        ("Toe, Blue", "", "MESH:D1", False),
        ("BT", "", "MESH:D1", False),
        ("Red Ear", "", "OMIM:2", True),
    ]


OBO = r"""format-version: 1.2
[Term]
id: X:1 ! a comment
name: blue toe {source="x"}
synonym: "the \"blue\" sign!" EXACT [X:9]
[Term]
id: X:2
name: green toe
is_obsolete: true
[Typedef]
id: part_of
name: part of
[Term]
name: red ear
id: X:3
"""


def test_obo(read):
    assert read("a.txt", OBO) == [
        ("blue toe", "", "X:1", True),
        ('the "blue" sign!', "", "X:1", False),
        ("red ear", "", "X:3", True),
    ]


def identifier_of(path, text):
    lexicon, tokens = read_lexicon(path), Tokeniser().split([text])
    return lexicon.identifier(lexicon.match(tokens, lexicon.keys(tokens.words())).entry[0])


@pytest.mark.parametrize("loose", ['"sore toe" RELATED []', '"sore toe" BROAD []', '"sore toe" []'])
@pytest.mark.parametrize("exact", ['synonym: "sore toe" EXACT []', 'exact_synonym: "sore toe" []'])
def test_an_exact_synonym_beats_an_earlier_loose_one(tmp_path, loose, exact):
    text = f"[Term]\nid: X:1\nname: gout\nsynonym: {loose}\n[Term]\nid: X:2\nname: pain\n{exact}\n"
    assert identifier_of(write(tmp_path / "a.obo", text), "sore toe") == "X:2"


def concept_row(cui, text, language="ENG", status="P", suppress="N"):
    return f"{cui}|{language}|{status}|L1|PF|S1|Y|A1||||SRC|PT|1|{text}|0|{suppress}||\n"


@pytest.fixture
def umls(tmp_path):
    folder = tmp_path / "META"
    rows = [
        concept_row("C0000001", "Blue toe"),
        concept_row("C0000001", "BT", status="S"),
        concept_row("C0000001", "Orteil bleu", language="FRE"),
        concept_row("C0000001", "Toe NOS", suppress="O"),
        concept_row("C0000002", "Bluamine"),
        concept_row("C0000003", "Untyped"),
    ]
    write(folder / "MRCONSO.RRF", "".join(rows))
    types = ["C0000001|T1", "C0000001|T2", "C0000002|T1", "C0000002|T3"]
    write(folder / "MRSTY.RRF.gz", "".join(f"{row}|A1|Type|AT1||\n" for row in types))
    write(folder / "SemGroups.txt", "D|Disorders|T1|a\nD|Disorders|T2|b\nC|Drugs|T3|c\n")
    return folder


def test_umls(umls):
    for path in (umls, umls.parent, umls / "MRCONSO.RRF"):
        assert list(read_terms(path)) == [
            ("Blue toe", "Disorders", "C0000001", True),
            ("BT", "Disorders", "C0000001", False),
            ("Bluamine", "Disorders", "C0000002", True),
            ("Bluamine", "Drugs", "C0000002", True),
            ("Untyped", "", "C0000003", True),
        ]


def test_umls_cut_into_parts_anywhere(umls):
    whole = umls / "MRCONSO.RRF"
    data = whole.read_bytes() + concept_row("C0000002", "Bluaminé").encode()
    whole.write_bytes(data)
    expected, cut = list(read_terms(umls)), data.index("é".encode()) + 1
    whole.unlink()
    parts = [umls / f"MRCONSO.RRF.{letters}.gz" for letters in ("aa", "ab", "ac")]
    for path, part in zip(parts, (data[:20], data[20:cut], data[cut:]), strict=True):
        path.write_bytes(gzip.compress(part))
    assert list(read_terms(umls)) == list(read_terms(parts[2])) == expected
    parts[2].rename(umls / "MRCONSO.RRF.ad.gz")
    with pytest.raises(InputError, match="ac is missing"):
        read_lexicon(umls)
    (umls / "MRCONSO.RRF.ad.gz").unlink()
    with pytest.raises(InputError, match="last part"):
        read_lexicon(umls)


@pytest.mark.parametrize("name", ["SemGroups.txt", "MRSTY.RRF.gz"])
def test_umls_names_the_file_that_it_lacks(umls, name):
    (umls / name).unlink()
    with pytest.raises(InputError, match=name[:9]):
        read_lexicon(umls)


RF2 = "id\teffectiveTime\tactive\tmoduleId\tconceptId\tlanguageCode\ttypeId\tterm\tcase\n"


def description(number, text, kind="900000000000013009", time=20200131, active=1):
    return f"{number}\t{time}\t{active}\t9\t77\ten\t{kind}\t{text}\t9\n"


def test_snomed(read):
    rows = [
        description(1, "Blue toe (left)"),
        description(2, "Blue toe (disorder)", kind="900000000000003001"),
        description(3, "Retired", time=20210131, active=0),
        description(3, "Retired"),
        description(4, "A toe that is blue.", kind="900000000000550004"),
    ]
    assert read("a.txt", RF2 + "".join(rows)) == [
        ("Blue toe (left)", "disorder", "77", False),
        ("Blue toe", "disorder", "77", True),
    ]


def test_a_snomed_release_gives_its_snapshot(tmp_path):
    write(tmp_path / "Full" / "sct2_Description_Full-en.txt", RF2 + description(2, "old"))
    write(tmp_path / "Snapshot" / "sct2_Description_Snapshot-en.txt", RF2 + description(1, "new"))
    write(tmp_path / "Readme.txt", "Not a term")
    assert [term[0] for term in read_terms(tmp_path)] == ["new"]


def test_a_retired_snomed_concept_gives_no_terms(tmp_path):
    rows = description(1, "Blue toe") + description(2, "Red ear").replace("\t77\t", "\t78\t")
    path = write(tmp_path / "sct2_Description_Snapshot-en.txt", RF2 + rows)
    concepts = "id\teffectiveTime\tactive\tmoduleId\n77\t20200131\t0\t9\n78\t20200131\t1\t9\n"
    write(tmp_path / "sct2_Concept_Snapshot.txt", concepts)
    assert list(read_terms(path)) == list(read_terms(tmp_path)) == [("Red ear", "", "78", False)]


def test_a_snomed_extension_amends_the_release(tmp_path):
    core = description(1, "Blue toe (disorder)", "900000000000003001") + description(2, "Old")
    local = description(2, "Old", time=20240201, active=0) + description(3, "Cyan toe")
    write(tmp_path / "core" / "sct2_Description_Snapshot-en_INT.txt", RF2 + core)
    write(tmp_path / "added" / "sct2_Description_Delta-en_GB.txt", RF2 + local)
    found = {term[:2] for term in read_terms(tmp_path)}
    assert found == {("Blue toe", "disorder"), ("Cyan toe", "disorder")}


def test_the_name_is_the_group_of_terms_with_none(tmp_path):
    path = write(tmp_path / "mine.tsv.gz", "fever\tsign\ncough\n")
    assert (read_lexicon(path).name, read_lexicon(path).groups) == ("mine", ["sign", "mine"])
    assert read_lexicon(path, "other").groups == ["sign", "other"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "", "no terms"),
        ("a.txt", "# only this\n--\n", "no terms"),
        ("a.txt", "a\0s\0", "line 1: not UTF-8"),
        ("a.owl", '<?xml version="1.0"?>', "XML"),
        ("a.csv", "fever\nPain, Chest\n", "line 2: this comma"),
        ("a.csv", "term,group\nPain, Chest,sign\n", "line 2: 3 columns"),
        ("a.tsv", 'term\tgroup\n"high\nswinging\nfever"\tsign\n', "line 2: a cell holds a line"),
        ("a.txt", 'cough\n"high\nfever"\n', "line 2: a cell holds a line break"),
        ("a.csv", 'term,group\n"fever,sign\ncough,sign\n', "line 2: bad quoting"),
        ("a.csv", "term,group\n,sign\n", "line 2: this row has no term"),
        ("a.tsv", "".join(f"a{i}\tb{i // 2}\n" for i in range(600)), "line 513: over 256 groups"),
        ("a.tsv", "".join(f"a{i}\tb{i}\n" for i in range(20)), "may be a code or a synonym"),
        ("a.txt", "Ward 5\n\nfever\nrash\ngout\n", "line 1: 'Ward 5' may be a title or a term"),
        ("a.txt", "Drug list\naspirin\n", "may be a title or a term"),
        ("a.csv", "Medication\naspirin\n", "may be a title or a term"),
        ("a.tsv", "ache\nfever\tsign\nrash\tsign\ngout\tsign\n", "may be a title or a term"),
        ("a.csv", "drug,ndc\naspirin,1191\nwarfarin,11289\n", "may be a header or a row"),
        ("a.csv", "finding,category\nfever,sign\n", "may be a header or a row"),
        ("a.csv", "term,id\ngout,9.056E+11\n", "line 2: a spreadsheet has rounded"),
        ("a.tsv", "sign\tfever\nsign\tcough\ndrug\taspirin\n", "swapped"),
        ("a.txt", "fever, sign\ncough, sign\n", "may be a group"),
        ("a.csv", "id,label\n1,fever\n", "called term"),
        ("a.obo", "[Term]\nsynonym: bare\n", "line 2: a synonym"),
        ("MRSTY.RRF", "C0000001|T1|", "name MRCONSO.RRF"),
        ("a.txt", RF2 + "1\t2\n", "line 2: 2 fields"),
        ("a.txt", RF2 + description(1, "x", kind="9E+17"), "line 2: an identifier"),
        ("a.txt", "id\teffectiveTime\tactive\tmoduleId\n", "sct2_Description"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_lexicon(write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("name", "text", "identifier"),
    [
        ("CTD_diseases.tsv.gz", "haemolytic anaemias", "MESH:D000743"),
        ("doid.obo.gz", "cystic fibrosis", "DOID:1485"),
        ("hp.obo.gz", "seizures", "HP:0001250"),
        ("drugs.txt.gz", "Warfarin", None),
    ],
)
def test_real_lexicons(corpora, name, text, identifier):
    lexicon, tokens = read_lexicon(corpora / "lexicons" / name), Tokeniser().split([text])
    matches = lexicon.match(tokens, lexicon.keys(tokens.words()))
    assert (matches.last - matches.first).tolist() == [len(tokens)]
    assert (lexicon.identifier(matches.entry[0]), len(lexicon.groups)) == (identifier, 1)
