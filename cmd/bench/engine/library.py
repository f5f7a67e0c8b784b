"""SQLite's FTS5 or Tantivy, in this process, with its files under ./data."""

import json
import os
import re
import sqlite3
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import tantivy

Hits = list[tuple[str, str]]


def read(folder: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        with open(f"{folder}/{path}", "rb", buffering=0) as file:
            yield path, file.read()


class Library(ABC):
    @abstractmethod
    def search(self, words: list[str]) -> Hits:
        """Returns the path and a snippet of the ten best that have any of the words."""

    def time(self, queries: list[str]) -> dict[str, Any]:
        times, hits = [], 0
        for query in queries:
            words = re.findall(r"[^\W_]+", query.lower())
            start = time.perf_counter_ns()
            hits += len(self.search(words))
            times.append(time.perf_counter_ns() - start)
        return {"times": times, "hits": hits}


class FTS5(Library):
    def __init__(self) -> None:
        self.db = sqlite3.connect("data/fts5.db")
        self.db.executescript("""
            PRAGMA page_size = 16384;
            PRAGMA mmap_size = 2000000000;
            PRAGMA cache_size = -65536;
            CREATE VIRTUAL TABLE IF NOT EXISTS docs
                USING fts5(path, body, tokenize = 'porter unicode61');""")

    def load(self, folder: str, paths: list[str]) -> None:
        with self.db:
            self.db.execute("INSERT INTO docs(docs, rank) VALUES('automerge', 0)")
            self.db.executemany(
                "INSERT INTO docs VALUES(?, CAST(? AS TEXT))", read(folder, paths)
            )

    def optimise(self) -> None:
        self.db.executescript("INSERT INTO docs(docs) VALUES('optimize'); VACUUM;")

    def search(self, words: list[str]) -> Hits:
        # Ordering by rank lets SQLite make snippets for the ten best rows only.
        return self.db.execute(
            "SELECT path, snippet(docs, 1, '', '', '...', 40) FROM docs"
            " WHERE docs MATCH ? ORDER BY rank LIMIT 10",
            [" OR ".join(f'"{word}"' for word in words)],
        ).fetchall()


class Tantivy(Library):
    def __init__(self) -> None:
        fields = tantivy.SchemaBuilder()
        fields.add_text_field("path", stored=True, tokenizer_name="raw")
        fields.add_text_field("body", stored=True, tokenizer_name="en_stem")
        self.schema = fields.build()
        self.index = tantivy.Index(self.schema, path="data")
        self.searcher = self.index.searcher()

    def load(self, folder: str, paths: list[str]) -> None:
        self.writer = self.index.writer(1 << 30, os.cpu_count() or 1)
        for path, data in read(folder, paths):
            document = tantivy.Document()
            document.add_text("path", path)
            document.add_text("body", data.decode())
            self.writer.add_document(document)
        self.writer.commit()
        self.reload()

    def optimise(self) -> None:
        self.writer.wait_merging_threads()
        self.reload()

    def reload(self) -> None:
        self.index.reload()
        self.searcher = self.index.searcher()

    def search(self, words: list[str]) -> Hits:
        query = self.index.parse_query(" ".join(words), ["body"])
        cutter = tantivy.SnippetGenerator.create(
            self.searcher, query, self.schema, "body"
        )
        cutter.set_max_num_chars(240)
        best = self.searcher.search(query, 10, count=False).hits
        return [
            (document["path"][0], cutter.snippet_from_doc(document).fragment())
            for document in (self.searcher.doc(address) for _, address in best)
        ]


def main() -> None:
    os.makedirs("data", exist_ok=True)
    library = FTS5() if sys.argv[1] == "fts5" else Tantivy()
    print("null", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(library, request.pop("do"))(**request)), flush=True)


if __name__ == "__main__":
    main()
