"""A What's the Buzz solution for you to improve. Try it with: python3 buzz.py && gissa grade submission.csv

train.csv has an example and a description for each class, and test.csv has the messages to classify. This
program turns every text into a vector, which is a list of numbers. Then it gives each message the class whose
vector is most like the message's. The two files beside it are a practice set that a language model wrote.
Put the contest's files in their place. `gissa grade buzz.py` runs this on the practice set, as a judge would.

Ideas for a better score:
- Counting letters knows nothing about meaning. Let `embed` use a pretrained model instead, by returning
  SentenceTransformer("all-MiniLM-L6-v2").encode(texts).
- Move each class's vector towards the messages that it won, and then classify them again.
"""

from __future__ import annotations

import csv
import zlib
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
# A text is cut into overlapping pieces of this many characters: "pizza" has the pieces "pizz" and "izza".
PIECE_LENGTH = 4
# How many numbers each vector has.
VECTOR_LENGTH = 16384


def read_rows(file_name: str) -> list[dict[str, str]]:
    with open(HERE / file_name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def embed(texts: list[str]) -> np.ndarray:
    """Return a vector for each text, which counts the text's pieces. The method is called TF-IDF."""
    counts = np.zeros((len(texts), VECTOR_LENGTH), np.float32)
    for row, text in enumerate(texts):
        padded = f" {text.lower()}  "
        for start in range(len(padded) - PIECE_LENGTH + 1):
            piece = padded[start : start + PIECE_LENGTH]
            # crc32 turns the piece into a number, so the same piece is always counted in the same column.
            column = zlib.crc32(piece.encode()) % VECTOR_LENGTH
            counts[row, column] += 1
    # A piece that occurs in many texts, such as " the", says little. Rare pieces get more weight.
    texts_with_piece = (counts > 0).sum(axis=0)
    weights = np.log(len(texts) / (1 + texts_with_piece) + 1)
    return np.asarray(counts * weights)


def main() -> None:
    classes = read_rows("train.csv")
    messages = read_rows("test.csv")
    class_texts = [f"{row['text']} {row['description']}" for row in classes]
    message_texts = [row["text"] for row in messages]

    vectors = embed(class_texts + message_texts)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)  # Give every vector length 1.
    class_vectors = vectors[: len(classes)]
    message_vectors = vectors[len(classes) :]
    # This table has a row for each message and a column for each class. A high number means "alike".
    similarities = message_vectors @ class_vectors.T

    with open(HERE / "submission.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "class"])
        for row, message in enumerate(messages):
            best_class = classes[similarities[row].argmax()]
            writer.writerow([message["id"], best_class["class"]])


if __name__ == "__main__":
    main()
