"""Word vectors: lists of numbers, one for each word, that lie close together when the words mean alike.

Start at `sources.resolve`, which turns a name or a path into a `table.VectorTable` for a vocabulary.

    table       the table, its file format, and the folder of the user's own tables
    sources     finds vectors by name or path, chooses a reader, and caches what was read
    rows        collects a vocabulary's vectors from a reader, and fills the gaps
    streams     opens a file that may be compressed
    word2vec    reads word2vec, GloVe and fastText's .vec
    subwords    reads fastText and floret models
    models      reads spaCy and sentence-transformers models
    training    trains vectors on the user's text
"""
