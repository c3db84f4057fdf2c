import os
import shutil
import stat
import sys
import zipfile

import pytest

from gissa import archives
from gissa.catalogue import problem_at
from gissa.config import read_yaml
from gissa.errors import UserError
from gissa.kattis.format import load_package

OK = "print('ok')"


def fingerprint(package):
    with problem_at(package).open({"time_limit": 1}) as problem:
        return problem.fingerprint()


def test_a_case_added_behind_a_link_renews_the_time_limit(batch, write, run):
    slow = "import time\nseconds = float(input())\nwhile time.process_time() < seconds: pass\nprint('ok')"
    files = {"problem.yaml": "limits: {time_multiplier: 10}", "submissions/accepted/a.py": slow}
    package = batch(files | {"data/sample/1.in": "0", "data/sample/1.ans": "ok"})
    (package / ".timelimit").unlink()
    (package / "data/secret").symlink_to(write("elsewhere", {"1.in": "0", "1.ans": "ok"}))
    before = run(package, OK).limits.cpu_seconds
    write("elsewhere", {"2.in": "0.21", "2.ans": "ok"})
    assert (before, run(package, OK).limits.cpu_seconds) == (1, 3)


def test_the_fingerprint_sees_a_file_replaced_with_its_times_kept(batch, write):
    package = batch()
    (package / "loop").symlink_to(package)
    before, answer = load_package(package).stamp(), package / "data/secret/1.ans"
    other = write("elsewhere", {"1.ans": "no\n"}) / "1.ans"
    os.utime(other, ns=(0, answer.stat().st_mtime_ns))
    other.replace(answer)
    assert load_package(package).stamp() != before


@pytest.mark.parametrize(
    "name",
    ["data/secret/0.ans", "data/secret/0.files/a", "output_validator/v.py", "include/c/a.h", "libraries.txt"],
)
def test_the_digest_outlasts_a_copy_but_no_change(name, modern, write, tmp_path):
    package = modern(files={"output_validator/v.py": "exit(42)"}, secret="y")
    copy = shutil.copytree(package, tmp_path / "copy")
    assert fingerprint(copy) == fingerprint(package)
    write("copy", {name: "pandas"})
    assert fingerprint(copy) != fingerprint(package)


def doubling(line):
    return "a0: &a0 {x: y}\n" + "".join(line.format(n=n + 1, below=f"*a{n}") for n in range(40))


@pytest.mark.parametrize(
    "text",
    [
        doubling("a{n}: &a{n} [{below}, {below}]\n"),
        doubling("a{n}: &a{n} {{<<: [{below}, {below}]}}\n"),
        f"a: &a {'x' * 40_000}\nb: [{'*a, ' * 100}]",
        "a: &a [*a]",
        "a: " + "[" * 100 + "]" * 100,
        "a: " + "1:" * 400_000 + "1",
        "#" * (2 << 20),
    ],
    ids=["aliases", "merges", "long aliases", "cycle", "nesting", "base 60", "bytes"],
)
def test_explosive_yaml_is_refused(text, tmp_path):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(UserError, match="for a settings file"):
        read_yaml(tmp_path / "a.yaml")


def test_plain_aliases_are_read(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {x: 1}\nb: {<<: *a, y: 2}")
    assert read_yaml(tmp_path / "a.yaml")["b"] == {"x": 1, "y": 2}


def test_links_that_multiply_the_cases_are_refused(batch):
    package = batch()
    for level in range(20):
        (folder := package / "data" / f"level{level}").mkdir()
        for name in "ab":
            (folder / name).symlink_to(f"../level{level - 1}" if level else "../secret")
    with pytest.raises(UserError, match="behind links"):
        load_package(package)


def test_constants_that_multiply_a_file_are_refused(modern):
    with pytest.raises(UserError, match="grows by"):
        load_package(modern(f"constants: {{a: {'x' * 10_000}}}", {"output_validator/v.py": "{{a}}" * 1000}))


def zipped(path, files, links=(), method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if name in links else stat.S_IFREG) << 16
            file.writestr(member, content, method)
    return path


@pytest.mark.parametrize("top", ["", "word/"])
def test_a_zipped_package_is_judged_as_it_now_is(top, tmp_path, run):
    files = {"problem.yaml": "", ".timelimit": "5", "data/secret/1.in": "ok", "data/secret/1.ans": "1.in"}
    files = {top + name: text for name, text in files.items()} | {"__MACOSX/._word": ""}
    report = run(zipped(tmp_path / "word.kpp", files, [f"{top}data/secret/1.ans"]), OK)
    assert (report.problem, report.verdict) == ("word", "AC")
    assert run(zipped(tmp_path / "word.kpp", files), OK).verdict == "WA"


@pytest.mark.parametrize(
    ("files", "options", "named"),
    [
        ({"a": "0" * (2 << 20)}, {}, "unpacks to over 1 MiB"),
        ({str(n): "" for n in range(11)}, {}, "over 10 files"),
        ({"../a": ""}, {}, "outside it"),
        ({"a": "../.."}, {"links": ["a"]}, "outside it"),
        ({"a": ".", "a/b": ""}, {"links": ["a"]}, "not a zip file that gissa can read"),
        ({"a": ""}, {"method": zipfile.ZIP_BZIP2}, "Deflate"),
    ],
)
def test_an_unsafe_zip_file_is_refused(files, options, named, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_BYTES_ALLOWED_AT_ANY_RATIO", 1 << 20)
    monkeypatch.setattr(archives, "_MAX_MEMBERS", 10)
    with pytest.raises(UserError, match=named):
        load_package(zipped(tmp_path / "a.zip", files, **options))


def test_a_broken_zip_file_is_named(tmp_path):
    path = zipped(tmp_path / "a.zip", {"problem.yaml": "name: a"})
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(UserError, match="not a zip file"):
        load_package(path)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only names in UTF-8")
def test_names_in_latin_1_can_be_shown_and_fingerprinted(batch):
    name = os.fsdecode("på".encode("latin-1"))
    package = load_package(batch({f"data/secret/{name}/{name}.{ending}": "" for ending in ("in", "ans")}))
    assert "secret/på/på" in [case.name for case in package.data.cases()]
    assert fingerprint(package.path)
