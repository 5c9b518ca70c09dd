"""Running text: a line is a sequence of words, and a blank line ends a document."""

from collections.abc import Iterator

from .jsonl import json_line, prediction_fields, text_record
from .records import Documents, Prediction, Reader, Record


class TextReader(Reader):
    """Plain text has no place for labels, so it is written back as JSON Lines."""

    format = "text"

    def records(self) -> Iterator[Record]:
        self.refuse_options(
            "text_column", "label_column", "sequence_column", "document_column", "header"
        )
        filled = "".join("x" if line.strip() else " " for _, line in self.source.head)
        documents = Documents(marked=" " in filled.strip())
        started = False
        for number, line in self.source:
            if line.strip():
                started = True
                yield documents.assign(text_record(self, number, line.rstrip("\r\n")))
            elif started:
                documents.mark()

    def rewrite(self, record: Record, prediction: Prediction) -> str:
        return json_line({"text": record.text} | prediction_fields(record, prediction))
