import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.errors import UserError
from gissa.predictions import tables
from gissa.predictions.cells import fold
from gissa.predictions.documents import MAX_LINE_BYTES, find_header, open_document, read_enough
from gissa.predictions.key import read_texts
from gissa.predictions.tables import ID_HEADINGS, TEXT_HEADINGS, CsvTable, read_table

cells = st.sampled_from(["a", "b c"]) | st.text(st.sampled_from("ab åÖ€,;\t|\"'\n"), max_size=12).map(
    "x{}x".format
)


def parse(content):
    document = open_document("t.csv", content)
    return CsvTable(document, find_header(document))


@given(
    rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.integers(1, 30),
)
def test_reads_back_what_a_csv_writer_wrote(rows, separator, newline, encoding, quoting, block):
    text, lines = io.StringIO(), []
    for row in ("id", "text"), *rows:
        lines.append(text.getvalue().count("\n") + 1)
        csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting).writerow(row)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_MAX_BLOCK_CHARACTERS", block)
        read = parse(text.getvalue().encode(encoding))
    assert list(zip(*read.columns, strict=True)) == rows
    assert [(read.line(row), read.columns[1][row]) for row in range(len(read))] == [
        (line, row[1]) for line, row in zip(lines[1:], rows, strict=True)
    ]


def test_line_numbers_count_titles_blanks_and_breaks_inside_cells(save):
    read = read_table(
        save("t.csv", 'The "id and text file\n\nid,text\na,"one\ntwo"\n\nb,three\n'),
        ID_HEADINGS,
        TEXT_HEADINGS,
    )
    assert [read.line(0), read.line(1)] == [4, 7]


@pytest.mark.parametrize(
    ("content", "headings"),
    [
        ("Prices, final\nPassengerId,fare\n1,2\n2,3\n", ["PassengerId", "fare"]),
        ("Prices;;\n;;\ncity;low;high\nA;1,5;2,5\nB;1,5;2,5\n", ["city", "low", "high"]),
        ("text_no,language\na,sv\nb,id\n", ["text_no", "language"]),
        ("Sale price\n10,5\n11,25\n", ["Sale price"]),
        ("answer\nred, white\nblue\ngreen\n", ["answer"]),
    ],
)
def test_a_header_of_unknown_names_is_found_by_its_shape(content, headings):
    assert parse(content.encode()).header.headings == headings


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,hello\nb,there\n", "no column named 'id'; its header, on line 1, is 'a, hello'"),
        ("1,2\n3,4\n", "no header line; it starts with '1,2'"),
        ("id,text\n\n", "no rows"),
        ("id,text,text\na,b,c\n", "more than one column named 'text'"),
        ("id,text\na,fine\nb,cut, short\n", "line 3: more cells than the header"),
        ("id,text,\na,cut, short\n", "line 2: more cells than the header"),
        ('id,text\na,fine\nb,"open\nc,swallowed\n', "line 3: .* quote left open"),
        ('id,text\nb,"open\nc,"swallowed, too"\n', "line 2: .* quote left open"),
        ("id,text\na,\nb,x\nc\n", "lines 2, 4: the text is empty"),
        ("id,text\na,x\nb,y\na,z\n", "lines 2, 4: the id 'a' is repeated"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(save, content, message):
    with pytest.raises(UserError, match=message):
        read_texts(save("t.csv", content))


@pytest.mark.parametrize("rows", ["a,x\nb,y\nc,z\n", "\n" * 5])
def test_rows_past_the_limit_are_refused(monkeypatch, rows):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(UserError, match="limit of 2 rows"):
        parse(f"id,text\n{rows}".encode())


def test_one_endless_line_is_refused_after_its_first_part():
    content = read_enough(io.BytesIO(b"," * (5 * MAX_LINE_BYTES)), 100 * MAX_LINE_BYTES)
    assert len(content) == MAX_LINE_BYTES
    with pytest.raises(UserError, match="has a line of over"):
        open_document("t.csv", content)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda text: zipped({"a/s.csv": text, "__MACOSX/a/._s.csv": "x"})]
)
def test_a_packed_table_is_read_up_to_a_limit(pack):
    assert list(parse(pack(b"id,y\n1,2\n")).columns[1]) == ["2"]
    with pytest.raises(UserError, match="unpacked, is over the limit of 50,000 bytes"):
        open_document("t", pack(b"1,2\n" * 10**6), 50_000)
    with pytest.raises(UserError, match="damaged"):
        parse(pack(b"id,y\n1,2\n")[:-12])


def test_an_archive_that_is_not_one_table_is_named():
    with pytest.raises(UserError, match="holds 2 files"):
        parse(zipped({"a.csv": "id\n", "b.csv": "id\n"}))
    with pytest.raises(UserError, match="save it as CSV"):
        parse(zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}))


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ("id,y\n1,.5\n2,+2\n3,1e3\n4,−4\n5,1_0\n6,x\n", [0.5, 2, 1000, -4, None, None]),
        ("id;y\n1;1,234\n2;1 234,5\n3;2.5\n4;1.234\n5;1.234,5\n", [1.234, 1234.5, 2.5, None, None]),
        ("id;y\n1;1.234\n", [1.234]),
        ('id,y\n1,"1,234"\n2,3\n', [None, 3]),
        ('id,y\n1,"1,234"\n2,"0,5"\n', [1.234, 0.5]),
    ],
)
def test_a_number_that_could_be_two_is_none(content, numbers):
    assert [n if n == n else None for n in parse(content.encode()).columns[1].numbers] == numbers


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_numbers_are_read_to_the_last_bit(numbers):
    assert parse("\n".join(["y", *map(repr, numbers)]).encode()).columns[0].numbers.tolist() == numbers


def test_fold_joins_spellings_and_keeps_values_apart():
    assert set(map(fold, ["3", "3.0", "3,00", "03", "3E0", "３", "+3", "3.000000000000000000e+00"])) == {"3"}
    assert len(set(map(fold, ["3", "3.5", "-3", "30", "3.5e+00", "1" * 20, "1" * 19 + "2"]))) == 7
