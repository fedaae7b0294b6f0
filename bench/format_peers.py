"""Other programs' readers and writers of each corpus format, for bench/everyday.py.

A peer writes what it has itself read from our file, so it is spared tokenising and aligning.
"""

import csv
import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

import bioc
import conllu
from bioc import biocjson, brat, pubtator
from pydantic import TypeAdapter

from seqcrf import Document


class Peer(NamedTuple):
    name: str
    read: Callable  # a path, to its own objects
    write: Callable | None = None  # those objects, and a path


def from_file(load):
    def read(path):
        with open(path, encoding="utf-8", newline="") as stream:
            return load(stream)

    return read


def to_file(dump):
    def write(value, path):
        with open(path, "w", encoding="utf-8", newline="") as stream:
            dump(value, stream)

    return write


def each_line(parse):
    return from_file(lambda stream: list(map(parse, stream)))


def dump_json_lines(records, stream):
    stream.writelines(json.dumps(each) + "\n" for each in records)


def columns(**options):
    def dump(sentences, stream):
        stream.writelines(each.serialize() for each in sentences)

    return Peer("conllu", from_file(lambda f: list(conllu.parse_incr(f, **options))), to_file(dump))


def sheet(delimiter):
    def dump(rows, stream):
        csv.writer(stream, delimiter=delimiter).writerows(rows)

    return Peer("csv", from_file(lambda f: list(csv.reader(f, delimiter=delimiter))), to_file(dump))


def read_brat(folder):
    def pair(path):
        with open(path, encoding="utf-8") as text, open(path.with_suffix(".ann")) as rows:
            return brat.load(text, rows, path.stem)

    return list(map(pair, folder.glob("*.txt")))


def write_brat(documents, folder):
    folder.mkdir()
    for each in documents:
        name, create = f"{folder}/{each.id}", partial(open, mode="w", encoding="utf-8")
        with create(f"{name}.txt") as text, create(f"{name}.ann") as rows:
            brat.dump(each, text, rows)


def read_pubmed(path):
    return [
        (
            article.findtext("*/PMID"),
            article.findtext(".//ArticleTitle"),
            ["".join(part.itertext()) for part in article.iter("AbstractText")],
        )
        for article in ElementTree.parse(path).getroot()
    ]


PEERS = {
    "jsonl": [
        Peer("json", each_line(json.loads), to_file(dump_json_lines)),
        Peer("pydantic", each_line(TypeAdapter(Document).validate_json)),  # typed Documents
    ],
    "pubtator": [Peer("bioc", from_file(pubtator.load), to_file(pubtator.dump))],
    "conll": [columns(fields=["form", "tag"])],
    "conllu": [columns()],
    "brat": [Peer("bioc", read_brat, write_brat)],
    "bioc": [Peer("bioc", from_file(bioc.load), to_file(bioc.dump))],
    "bioc-json": [Peer("bioc", from_file(biocjson.load), to_file(biocjson.dump))],
    "csv": [sheet(",")],
    "tsv": [sheet("\t")],
    "pubmed": [Peer("ElementTree", read_pubmed)],
}
