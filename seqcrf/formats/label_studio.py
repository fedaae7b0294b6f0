"""Label Studio's JSON (labelstud.io/guide/task_format): a list of tasks, read by jsonl.py.

A task has its "data", people's "annotations" and models' "predictions". Each of the last two has a
list of results, and results with the same "id" describe one region of the text.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from seqcrf.formats.common.mentions import same_words
from seqcrf.formats.common.shapes import expect
from seqcrf.formats.common.span_lists import DETAILS, to_item
from seqcrf.formats.common.target import Losses, free_name
from seqcrf.text.document import Document

Record = dict[str, Any]

_RESULT = {"value": dict, "from_name": str}
_EARLIER = "earlier annotations of the same task"
_CONCEPT = ("identifier", "name", "link_confidence")
_TAG_NAMES = {"from_name": "label", "to_name": "text", "type": "labels"}


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def awaits_annotation(record: Record) -> bool:
    """The flat exports, JSON-MIN and CSV, may list tasks that nobody has opened."""
    return "annotation_id" in record and "annotator" in record and not record["annotation_id"]


def task_number(record: Record) -> Any:
    return record.get("id") if is_task(record) or "annotation_id" in record else None


def one_for_each_task(documents: Iterable[Document], left_out: Losses) -> Iterator[Document]:
    """The flat exports repeat a task for each of its annotations, the latest first."""
    task, first = None, None
    for document in documents:
        annotation = document.meta.get("fields", {}).get("annotation_id")
        if annotation and (document.id, document.text) == task and annotation != first:
            left_out.add(_EARLIER)
        else:
            task, first = (document.id, document.text), annotation
            yield document


def flattened(task: Record, text_column: str | None, left_out: Losses) -> tuple[Record, bool]:
    """The task as a record with "spans", and whether a person gave them.

    Of several annotations, the ground truth counts, else the latest. With none, a prediction does.
    """
    given = expect(task.get("annotations") or task.get("completions") or [], [dict], "annotations")
    done = [each for each in given if not (each.get("was_cancelled") or each.get("skipped"))]
    done.sort(key=lambda each: (each.get("ground_truth") is True, str(each.get("updated_at"))))
    left_out.add(_EARLIER, len(done[:-1]))
    predictions = expect(task.get("predictions") or [], list, "predictions")  # may be only numbers
    chosen = [{}, *(each for each in predictions if isinstance(each, dict)), *done][-1]
    results = expect(chosen.get("result") or [], [_RESULT], "a result")
    data = {free_name(key, ["spans"]): value for key, value in task["data"].items()}
    strings = [key for key, value in data.items() if isinstance(value, str)]
    if len(strings) == 1 and strings != ["id"] and not text_column:  # a project names it freely
        data["text"] = data.pop(strings[0])
    return {"id": task.get("id")} | data | {"spans": _items(results, left_out)}, bool(done)


def _items(results: list[Record], left_out: Losses) -> list[Record]:
    items: list[Record] = []
    attributes: dict[str, Record] = {}  # by region
    for result in results:
        value = result.get("value", {})
        region = attributes.setdefault(str(result.get("id")), {})
        if "start" in value and "labels" in value:
            item = {key: value.get(key) for key in ("start", "end", "text", "labels")}
            item |= {"confidence": result.get("score"), "region": str(result.get("id"))}
            items.append(item | _noted(result.get("meta"), item["text"], left_out))
        elif "start" in value and "id" in result and isinstance(value.get("choices"), list):
            region[result.get("from_name", "")] = "|".join(map(str, value["choices"]))
        else:
            left_out.add("Label Studio's relations and other results")
    for item in items:
        noted = expect(item.get("attributes", {}), dict, "attributes")
        item["attributes"] = noted | attributes[item.pop("region")]
    return items


def _noted(meta: Any, words: Any, left_out: Losses) -> Record:
    """The details that `write` puts in a region's note, which Label Studio shows and keeps, even
    when someone moves the region's ends."""
    with suppress(TypeError, LookupError, ValueError, RecursionError, AttributeError):
        note = json.loads(meta["text"][0])
        moved = bool(words) and not same_words(note.get("of", words), words)
        left_out.add("codes of regions whose words were changed", moved and "identifier" in note)
        return {k: v for k, v in note.items() if k in DETAILS and not (moved and k in _CONCEPT)}
    left_out.add("notes on regions", isinstance(meta, dict) and bool(meta.get("text")))
    return {}


def _task(document: Document) -> Record:
    data = {"id": document.id, "text": document.text}
    for key, value in document.meta.get("fields", {}).items():
        data[free_name(key, data)] = value
    results = []
    for number, span in enumerate(document.spans, 1):
        item = to_item(document.text, span)
        value = {key: item.pop(key) for key in ("start", "end", "text")}
        result: Record = {"id": f"s{number}", **_TAG_NAMES}
        result["value"] = value | {"labels": [item.pop("label")]}
        if "confidence" in item:
            result["score"] = item.pop("confidence")
        if "identifier" in item:
            item["of"] = value["text"]
        if item:
            result["meta"] = {"text": [json.dumps(item, ensure_ascii=False)]}
        results.append(result)
    prediction: Record = {"model_version": "seqcrf", "result": results}
    if scores := [result["score"] for result in results if "score" in result]:
        prediction["score"] = min(scores)  # so that sorting by it puts the doubtful first
    return {"data": data, "predictions": [prediction]}


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    out.write("[")
    for number, document in enumerate(documents):
        out.write("," * bool(number) + "\n" + json.dumps(_task(document), ensure_ascii=False))
    out.write("\n]\n")
