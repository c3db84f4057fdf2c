"""Every format that `gissa vectors import` reads, as its own tools write it and as it gets damaged."""

import bz2
import gzip
import io
import json
import lzma
import unicodedata
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gissa.errors import UserError
from gissa_solutions.geometry import unit
from gissa_tools.vectors import table
from gissa_tools.vectors.sources import read_file, resolve

WORDS = ["hund", "häst", "åsna", "katt"]
KEYS = ["</s>", "katt", "åsna", "annan", "hund", "häst", "sista"]
VECTORS = np.random.default_rng(0).normal(size=(len(KEYS), 50)).astype(np.float32)
EXPECTED = unit(VECTORS[[KEYS.index(word) for word in WORDS]])
BODY = "".join(f"{key} {' '.join(map(str, row))}\n" for key, row in zip(KEYS, VECTORS, strict=True))
TEXT = f"{len(KEYS)} 50\n{BODY}"
BINARY = b"7 50\n" + b"".join(
    f"{k} ".encode() + v.tobytes() + b"\n" for k, v in zip(KEYS, VECTORS, strict=True)
)


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for suffix, content in members.items():
            archive.writestr(f"vectors.{suffix}", content)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, words=WORDS, name="vectors"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return resolve(str(tmp_path / name), words)

    return save_and_read


SOUND = {
    "word2vec text": TEXT,
    "fastText's trailing spaces": TEXT.replace("\n", " \n"),
    "GloVe, with a phrase": BODY + BODY.splitlines()[0].replace("</s>", "hund och katt"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "cr, without a header": BODY.replace("\n", "\r\r"),
    "tabs": TEXT.replace(" ", "\t"),
    "padding and blank lines": "\n" + TEXT.replace(" ", "  ").replace("\n", "\n\n "),
    "bom": TEXT.encode("utf-8-sig"),
    "cp1252": TEXT.encode("cp1252"),
    "utf-16": TEXT.encode("utf-16"),
    "decomposed": unicodedata.normalize("NFD", TEXT),
    "a repeated key": BODY + BODY.splitlines()[0].replace("</s>", "hund"),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zip": zipped(bin="other", vec=TEXT),
    "word2vec binary": BINARY,
    "gzipped binary": gzip.compress(BINARY),
    "npy": npy(EXPECTED),
    "npy, column by column, big-endian and huge": npy(np.asfortranarray(EXPECTED * 1e9).astype(">f8")),
}


@pytest.mark.parametrize("form", SOUND)
def test_sound_files(read, form):
    resolved = read(SOUND[form])
    assert resolved.words == WORDS
    assert np.allclose(resolved.vectors, EXPECTED, atol=1e-3)
    assert resolved.provenance.coverage == {"exact": 4}


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.needs("gensim")
def test_what_gensim_writes(tmp_path, binary):
    from gensim.models import KeyedVectors

    model = KeyedVectors(50)
    model.add_vectors(KEYS, VECTORS)
    model.save_word2vec_format(str(tmp_path / "model.gz"), binary=binary)
    assert np.allclose(resolve(str(tmp_path / "model.gz"), WORDS).vectors, EXPECTED, atol=1e-3)


def spoiled(key, number):
    return TEXT.replace(f"{key} {VECTORS[KEYS.index(key), 0]!s}", f"{key} {number}".strip())


DAMAGED = {
    "empty": ("", "is empty"),
    "cut between lines": (TEXT[: TEXT.index("sista")], "has 6 words, but its first line says 7"),
    "cut in a line": (TEXT[:-100], "line 8: 'sista' has 4. numbers, not 50"),
    "a short row": (spoiled("annan", ""), "line 5: 'annan' has 49 numbers, not 50"),
    "a long row": (spoiled("hund", "1 2"), "line 6: 'hund' has 51 numbers"),
    "a wrong header": (TEXT.replace("7 50", "7 300"), "line 2: '</s>' has 50 numbers, not 300"),
    "a huge header": ("7 999999999\n", "expected 2 to 8,192"),
    "nan": (spoiled("hund", "nan"), "line 6: the vector of 'hund' holds NaN"),
    "infinity in another row": (spoiled("annan", "-Inf"), "line 5: the vector of 'annan' holds NaN or inf"),
    "a decimal comma": (spoiled("katt", "0,5"), "line 3: '0,5' is not a number"),
    "a web page": ("<html><body>Not found at all</body>", "Is this a file of vectors"),
    "another language": ("dog 1 2\ncat 3 4\n", "no vectors for this vocabulary"),
    "cut gzip": (SOUND["gzip"][:-20], "truncated or corrupt"),
    "corrupt gzip": (SOUND["gzip"][:-8] + bytes(8), "truncated or corrupt"),
    "cut zip": (SOUND["zip"][:-30], "truncated or corrupt"),
    "a zip of many": (zipped(a=TEXT, b=TEXT), "unpack it"),
    "cut binary": (BINARY[:-2], "truncated or corrupt at word 7 of 7"),
    "binary of other dimensions": (BINARY.replace(b"7 50", b"7 20"), "corrupt|NaN"),
    "nan in binary": (
        BINARY.replace(VECTORS[1, 0].tobytes(), np.float32("nan").tobytes()),
        "'katt' holds NaN",
    ),
    "npy of other words": (npy(VECTORS), r"shape \(7, 50\).* 4 words"),
    "npy of objects": (npy(EXPECTED.astype(object)), "holds object"),
    "cut npy": (npy(EXPECTED)[:-1], "truncated"),
    "nan in npy": (npy(EXPECTED * np.nan), "'hund' holds NaN"),
    "a pickle": (b"\x80\x04N.", "save_word2vec_format"),
}


@pytest.mark.parametrize("form", DAMAGED)
def test_damaged_files(read, form):
    content, message = DAMAGED[form]
    with pytest.raises(UserError, match=message):
        read(content)


@given(
    st.sampled_from([TEXT.encode(), BINARY]), st.integers(0, 1500), st.integers(0, 9), st.binary(max_size=9)
)
def test_any_edit_gives_vectors_or_a_message(tmp_path_factory, content, at, removed, added):
    path = tmp_path_factory.getbasetemp() / "edited"
    path.write_bytes(content[:at] + added + content[at + removed :])
    try:
        rows = read_file(path, WORDS)
    except UserError as error:
        assert "edited" in str(error)
    else:
        assert np.isfinite(rows.vectors).all()


def test_the_fallbacks(read):
    content = "Katt 1 0 0\nkatt 0 1 0\nSverige 0 0 2\nhundar 9 0 0\nhunden 0 1 0\nhundra 0 0 1\nnoll 0 0 0\n"
    expected = {
        "katt": [0, 1, 0],
        "sverige": [0, 0, 1],
        "hundar": [1, 0, 0],
        "hunden": [0, 1, 0],
        "hundra": [0, 0, 1],
        "hundarna": [1, 0, 0],
        "hundkoja": [1, 1, 1],
        "hungrig": [0, 0, 0],
        "noll": [0, 0, 0],
    }
    resolved = read(content, list(expected))
    assert np.allclose(resolved.vectors, unit(np.array(list(expected.values()), float)), atol=1e-3)
    assert resolved.provenance.coverage == {"exact": 4, "other case": 1, "prefix": 2, "missing": 2}


def test_a_source_is_known_however_it_is_named_or_packed(read):
    assert read(TEXT, name="a.vec").sources == read(SOUND["gzip"], name="b.gz").sources
    assert read(TEXT, name="a.vec").sources != read(BODY, name="a.vec").sources
    assert read(SOUND["gzip"], name="cc.sv.300.vec.gz").sources == ["cc.sv.300"]


def test_an_array_follows_the_order_of_the_vocabulary(tmp_path):
    np.save(tmp_path / "a.npy", EXPECTED)
    for words in (WORDS, WORDS[::-1]):
        assert np.allclose(resolve(str(tmp_path / "a.npy"), words).vectors, EXPECTED, atol=1e-3)


def fasttext_model(**settings):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["hund", "häst", "Åsna", "på"]] * 9, vector_size=10, min_count=1, workers=1, **settings)
    file = io.BytesIO()
    save_facebook_model(model, file)
    return model, file.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.needs("gensim")
def test_a_fasttext_model_gives_what_gensim_gives(read, pack):
    model, content = fasttext_model(bucket=3000, min_n=2, max_n=5)
    resolved = read(pack(content), ["hund", "häst", "åsna", "kött犬"])
    assert np.allclose(resolved.vectors, unit(model.wv[["hund", "häst", "Åsna", "kött犬"]]), atol=1e-3)
    assert resolved.provenance.coverage == {"exact": 2, "other case": 1, "subwords": 1}


@pytest.mark.needs("gensim")
def test_a_fasttext_model_without_subwords(read):
    resolved = read(fasttext_model(bucket=0, max_n=0)[1], ["hund", "häst", "hundar", "katt"])
    assert resolved.provenance.coverage == {"exact": 2, "prefix": 1, "missing": 1}


@pytest.mark.parametrize("length", [10, 100, 5000])
@pytest.mark.needs("gensim")
def test_a_truncated_fasttext_model(read, length):
    with pytest.raises(UserError, match="truncated"):
        read(fasttext_model(bucket=3000)[1][:length])


def test_a_floret_model_uses_the_rows_that_spacy_uses(tmp_path):
    folder = tmp_path / "xx_tiny" / "xx_tiny-1.0"
    (folder / "vocab").mkdir(parents=True)
    (folder / "meta.json").write_text('{"lang": "xx", "name": "tiny", "license": "MIT"}')
    settings = {"mode": "floret", "minn": 4, "maxn": 5, "hash_count": 2, "hash_seed": 2166136261}
    (folder / "vocab" / "vectors.cfg").write_text(json.dumps(settings))
    (folder / "vocab" / "vectors").write_bytes(npy(np.eye(7, dtype=np.float32)))
    resolved = resolve(str(folder.parent), ["häst", "å"])
    # How often spacy.vectors.Vectors 3.8 takes each row, with these settings.
    assert np.allclose(
        resolved.vectors, unit(np.array([[2, 3, 3, 1, 1, 1, 1], [0, 1, 0, 1, 0, 0, 0]], float)), atol=1e-3
    )
    assert resolved.provenance.sources == (table.DataSource("xx_tiny", "MIT"),)


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n")), min_size=3, max_size=3),
    arrays(np.float32, (3, 4), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)),
)
def test_a_table_reads_back_and_saves_to_the_same_bytes(tmp_path_factory, words, vectors):
    folder = tmp_path_factory.mktemp("table")
    saved = table.VectorTable(
        words, vectors, table.Provenance((table.DataSource("å", "MIT"),), "x", {"exact": 3})
    )
    table.save(saved, folder / "a.npz")
    table.save(saved, folder / "b.npz")
    loaded = table.load(folder / "a.npz")
    assert (loaded.words, loaded.provenance) == (words, saved.provenance)
    assert np.allclose(unit(loaded.vectors), unit(vectors), atol=1e-3)
    assert (folder / "a.npz").read_bytes() == (folder / "b.npz").read_bytes()


def test_tables_that_cannot_be_read(tmp_path, monkeypatch):
    path = tmp_path / "a.npz"
    with monkeypatch.context() as patch:
        patch.setattr(table, "VERSION", 2)
        table.save(table.VectorTable(WORDS, EXPECTED, table.Provenance(())), path)
    with pytest.raises(UserError, match="newer gissa"):
        table.load(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match="damaged"):
        table.load(path)
    np.savez(path, vectors=EXPECTED)
    with pytest.raises(UserError, match="not a table from"):
        table.load(path)
