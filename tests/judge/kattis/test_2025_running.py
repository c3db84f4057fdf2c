import shutil
from pathlib import Path

import pytest

import gissa
from gissa.errors import UserError
from gissa.kattis.format import load_package
from gissa.kattis.judge import Judge
from gissa.options import PackageOptions
from gissa.submission import read_submission

ECHO = "print(input())"


def test_a_case_has_arguments_files_and_a_hint(modern, run):
    files = {
        "data/secret/test_group.yaml": "args: [010, no]\noutput_validator_args: [case_sensitive]",
        "data/secret/1.in": "",
        "data/secret/1.ans": "010 no one",
        "data/secret/1.files/word.txt": "one",
        "data/secret/1.files/stray.in": "",
        "data/secret/2.yaml": "{args: [a b], output_validator_args: [], hint: Think.}",
        "data/secret/2.in": "",
        "data/secret/2.ans": "A B TWO",
        "data/secret/2.files/word.txt": "two",
    }
    package = modern(files=files)
    assert run(package, "import sys; print(*sys.argv[1:], open('word.txt').read())").verdict == "AC"
    assert run(package, "print('010 no one')").root.all_cases()[1].message.endswith("Hint: Think.")


def test_only_well_named_cases_of_sample_and_secret_count(modern, run):
    files = {"data/invalid_input/1.in": "", "data/secret/a copy.in": "", "data/secret/a copy.ans": "n"}
    judgement = run(modern(files=files, secret="y", other="n"), ECHO)
    assert [case.name for case in judgement.root.all_cases()] == ["secret/0"]
    assert ["a copy" in judgement.notes[0], "other" in judgement.notes[1]] == [True, True]


@pytest.mark.parametrize("name", ["data/secret/test_group.yml", "data/secret/9.files/a", "graders/g.py"])
def test_a_setting_that_is_not_read_is_named(name, modern):
    (note,) = load_package(modern(files={name: ""}, secret="y")).notes
    assert name.removesuffix("/a").removesuffix("g.py") in note


def test_hexadecimal_is_no_number(modern, run):
    files = {"data/secret/test_group.yaml": "output_validator_args: [float_tolerance, 1e-6]"}
    package = modern(files=files | {"data/secret/1.in": "", "data/secret/1.ans": "16"})
    assert [run(package, f"print({text!r})").verdict for text in ("16.000001", "0x10")] == ["AC", "WA"]


def test_constants_reach_programs_and_settings_but_no_contestant(modern, run, checks):
    files = {
        "data/secret/test_group.yaml": "output_validator_args: ['{{n.word}}']",
        "output_validator/v.py": "import sys; exit(42 if input() == '{{n}} ' + sys.argv[4] else 43)",
        "include/python3/given.py": "n = '{{n.value}}'",
        "submissions/accepted/a.py": "import given; print(given.n, '{{n.word}}')",
    }
    package = modern("constants: {n: {value: 1.50, word: five}}", files)
    assert checks(package)["accepted/a.py"].status == "ok"
    assert run(package, "print('1.50 five')").verdict == "AC"
    assert run(package, files["submissions/accepted/a.py"]).verdict == "WA"


def test_a_language_can_be_forbidden(modern, run):
    assert "only cpp" in run(modern("languages: [cpp]"), "print('ok')").compile_error
    assert run(modern("languages: [python3numpy]"), "print('ok')").verdict == "AC"


@pytest.mark.needs("sandbox")
@pytest.mark.parametrize(
    ("problem", "libraries", "verdict"),
    [
        ("", (), "RTE"),
        ("allow_file_writing: true", (), "AC"),
        ("", ("yaml",), "AC"),
        ("allow_file_writing: false", ("yaml",), "RTE"),
    ],
)
def test_writing_files_must_be_allowed(problem, libraries, verdict, modern, run):
    code = "open('mine', 'w').close(); print('ok')"
    assert run(modern(problem), code, libraries=libraries).verdict == verdict


def test_the_files_of_a_case_replace_included_modules(modern, run):
    files = {"include/default/word.py": "WORD = 'no'", "data/secret/1.files/word.py": "WORD = 'ok'"}
    assert run(modern(files=files), "import word; print(word.WORD)").verdict == "AC"


@pytest.mark.parametrize(
    ("stream", "size"), [("sys.stderr", 1 << 20), ("open('mine', 'w')", 1 << 20), ("sys.stderr", 9)]
)
def test_the_output_limit_counts_stderr_and_files(stream, size, modern, run):
    package = modern("allow_file_writing: true\nlimits: {output: 1}")
    code = f"import sys; print('ok'); print('x' * {size}, file={stream}, flush=True)"
    assert run(package, code).verdict == ("AC" if size == 9 else "OLE")


def test_the_validator_works_among_the_submitted_files(modern, run):
    package = modern(
        files={"output_validator/v.py": "exit(42 if 'mark' in open('program.py').read() else 43)"}
    )
    assert run(package, "# mark").verdict == "AC"


def test_a_package_lists_its_libraries(batch, run):
    code = "import click; print('ok')"
    assert run(batch({"libraries.txt": "# for all\r\nclick\r\n"}), code).verdict == "AC"
    with pytest.raises(UserError, match="with no version"):
        load_package(batch({"libraries.txt": "click==8"}))


# Wants each number doubled, and goes on with the reply until it has passed 3.
PASSES = """
    import sys
    number = int(open(sys.argv[1]).read())
    if len(sys.argv) > 4:
        print(number, flush=True)
    right = int(input()) == 2 * number
    if 2 * number <= 3:
        open(sys.argv[3] + "nextpass.in", "w").write(f"{2 * number}\\n")
    sys.exit(42 if right else 43)
"""


def multi_pass(modern, first, interactive=False):
    files = {"output_validator/v.py": PASSES, "data/secret/1.in": f"{first}\n", "data/secret/1.ans": ""}
    if interactive:
        files["data/secret/1.yaml"] = "output_validator_args: [talk]"
    kinds = "[multi-pass, interactive]" if interactive else "multi-pass"
    return modern(f"type: {kinds}\nallow_file_writing: true", files)


@pytest.mark.parametrize(
    ("first", "code", "verdict", "said"),
    [
        (1, "open('memory', 'x'); print(2 * int(input()))", "AC", ""),
        (1, "print(2)", "WA", "Pass 2"),
        (1, "print(5)", "JE", "rejected the output, but wrote nextpass.in"),
        (0, "print(0)", "JE", "validation_passes"),
    ],
)
def test_multi_pass(first, code, verdict, said, modern, run):
    (case,) = run(multi_pass(modern, first), code).root.all_cases()
    assert (case.verdict, said in case.message) == (verdict, True)


def test_a_transcript_parts_the_passes(modern, run, tmp_path):
    judgement = run(multi_pass(modern, 1, True), "print(2 * int(input()))", transcripts=tmp_path / "out")
    assert judgement.verdict == "AC"
    assert (tmp_path / "out/secret/1.interaction").read_text() == "<1\n>2\n---\n<2\n>4\n"


def test_exactly_the_judged_cases_get_a_transcript(modern, tmp_path):
    validator = (
        "import sys; print('?', flush=True); sys.exit(42 if input() in open(sys.argv[2]).read() else 43)"
    )
    package = modern("type: interactive", {"output_validator/v.py": validator}, secret="ynyy")
    for ending in ("in", "ans"):
        (package / f"data/secret/0b.{ending}").symlink_to(f"0.{ending}")
    program = tmp_path / "yes.py"
    program.write_text("input(); print('y')")
    result = gissa.judge(program, problem=package, transcripts=tmp_path / "out", jobs=4, time_limit=5)
    written = {path.stem: path.read_text() for path in (tmp_path / "out/secret").iterdir()}
    assert result.verdict == "WA"
    assert [written.get(name) for name in ("0", "0b", "1")] == ["<?\n>y\n"] * 3
    assert len(written) == len([case for case in result.cases if case.name.startswith("secret/")])


@pytest.mark.parametrize("tapped", [False, True])
def test_a_validator_can_end_the_programs_input(tapped, modern, run, tmp_path):
    validator = "import os; os.write(1, b'1 2'); os.close(1); os._exit(42 if input() == '2' else 43)"
    package = modern("type: interactive", {"output_validator/v.py": validator})
    transcripts = tmp_path / "out" if tapped else None
    assert run(package, "print(len(open(0).read().split()))", transcripts=transcripts).verdict == "AC"
    assert (
        run(package, "print(9, flush=True); open(0).read(); exit(1)", explain_failures=False).verdict == "WA"
    )


def judge_path(package, path):
    with Judge(load_package(package), PackageOptions()) as judge:
        return judge.judge(read_submission(path))


def test_answers_are_handed_in_as_a_folder_or_a_zip_file(modern, write, tmp_path):
    package = modern("type: [scoring, submit-answer]", sample="y", secret="abcd")
    folder = write("answers", {"0.out": "a", "secret/1.ans": "b", "2.TXT": "wrong", "notes.txt": ""})
    for path in (folder, tmp_path / shutil.make_archive(tmp_path / "all", "zip", tmp_path, "answers")):
        judgement = judge_path(package, path)
        assert [case.verdict for case in judgement.root.all_cases()] == ["AC", "AC", "WA", "WA"]
        assert (judgement.score, "notes.txt" in judgement.notes[0]) == (50, True)


def test_a_lone_answer_needs_no_name_and_a_program_is_run(modern, write, run):
    package = modern("type: submit-answer", secret="y")
    assert judge_path(package, write("answers", {"mine.txt": "y"}) / "mine.txt").verdict == "AC"
    assert run(package, ECHO).verdict == "AC"


@pytest.mark.parametrize(
    ("files", "named"),
    [({"0.ans": "y"}, "may answer"), ({"a/0.ans": "y", "a/0.out": "n"}, "Both"), ({"x.ans": "y"}, "No file")],
)
def test_answers_that_fit_no_one_case_are_refused(files, named, modern, write):
    package = modern("type: submit-answer", secret_a="y", secret_b="y")
    assert named in judge_path(package, write("answers", files)).compile_error


@pytest.mark.parametrize(
    ("name", "script"), [("run", "exit 42"), ("build", "printf '#!/bin/sh\\nexit 42' > run; chmod +x run")]
)
def test_a_validator_may_be_a_lone_script(name, script, modern, run):
    package = modern(files={f"output_validator/{name}": f"#!/bin/sh\n{script}\n"})
    assert run(package, "print('anything')").verdict == "AC"


def test_a_static_validator_finds_the_source_with_grep(modern, run):
    files = {
        "data/secret/test_group.yaml": "static_validation_score: pass-fail",
        "static_validator/run": "#!/bin/sh\ngrep -rq 'import math' . && exit 43\nexit 42\n",
    }
    package = modern(files=files, secret="y")
    assert [run(package, code).verdict for code in (f"import math\n{ECHO}", ECHO)] == ["WA", "AC"]


def test_a_validator_that_edits_the_source_does_not_change_the_program(modern, run):
    validator = "open('program.py', 'w').write('exit(1)'); exit(42)"
    package = modern(files={"output_validator/v.py": validator})
    assert [run(package, "print('unedited')").verdict for _ in range(2)] == ["AC", "AC"]


def test_a_build_script_may_record_its_folder(modern, run, tmp_path, monkeypatch):
    files = {
        "output_validator/build": "#!/bin/sh\necho \"#!/bin/sh\nexec sh '$PWD/v.sh'\" > run; chmod +x run",
        "output_validator/v.sh": 'read word; [ "$word" = ok ] && exit 42; exit 43',
    }
    package = modern(files=files)
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    assert [run(package, f"print({word!r})").verdict for word in ("ok", "no")] == ["AC", "WA"]
    monkeypatch.setenv("GISSA_CACHE", str((tmp_path / "cache").rename(tmp_path / "moved")))
    assert run(package, "print('ok')").verdict == "AC"


C_WITH_HELPER = '#include <stdio.h>\n#include "helper.h"\nint main() { puts(WORD); }'
JAVA_WITH_HELPER = "class Main { public static void main(String[] a) { System.out.println(Helper.word); } }"


@pytest.mark.parametrize(
    ("variant", "helper", "name", "code"),
    [
        ("python3numpy", ("helper.py", "word = 'ok'"), "a.py", "import helper; print(helper.word)"),
        pytest.param(
            "cgmp", ("helper.h", '#define WORD "ok"'), "a.c", C_WITH_HELPER, marks=pytest.mark.needs("gcc")
        ),
        pytest.param(
            "cppgmp", ("helper.h", '#define WORD "ok"'), "a.cc", C_WITH_HELPER, marks=pytest.mark.needs("g++")
        ),
        pytest.param(
            "javaalgs4",
            ("Helper.java", 'class Helper { static String word = "ok"; }'),
            "Main.java",
            JAVA_WITH_HELPER,
            marks=pytest.mark.needs("javac"),
        ),
    ],
    ids=["python3numpy", "cgmp", "cppgmp", "javaalgs4"],
)
def test_the_files_of_a_language_variant_are_included(variant, helper, name, code, modern, run):
    files = {f"include/{variant}/{helper[0]}": helper[1]}
    for languages in (variant, "all"):
        assert run(modern(f"languages: {languages}", files), code, name).verdict == "AC"


@pytest.mark.parametrize(
    ("languages", "folders", "seen"),
    [
        ("all", ["python3", "python3numpy"], "python3 python3"),
        ("all", ["default", "python3numpy"], "python3 default"),
        ("python3numpy", ["default", "python3numpy"], "python3numpy python3numpy"),
        ("python3numpy", ["python3"], "python3numpy python3"),
    ],
)
def test_the_language_code_picks_the_included_files(languages, folders, seen, modern, run):
    files = {f"include/{folder}/origin.txt": folder for folder in folders} | {
        "data/secret/test_group.yaml": "static_validation_score: pass-fail",
        "static_validator/run": '#!/bin/sh\necho $1 $(cat origin.txt) > "$3judgemessage.txt"; exit 42',
    }
    static_case = run(modern(f"languages: {languages}", files, secret="y"), ECHO).root.all_cases()[0]
    assert static_case.feedback["judgemessage.txt"].strip() == seen


@pytest.mark.needs("g++")
@pytest.mark.skipif(not Path("/usr/include/gmpxx.h").exists(), reason="no GMP")
def test_gmp_is_linked_where_the_package_allows_it(modern, run):
    code = '#include <stdio.h>\n#include <gmp.h>\nint main() { mpz_t n; mpz_init(n); puts("ok"); }'
    verdicts = [run(modern(f"languages: {allowed}"), code, "a.cc").verdict for allowed in ("all", "cpp")]
    assert verdicts == ["AC", "CE"]


def test_answers_are_judged_in_place_of_the_solver_beside_them(modern, write):
    package = modern("type: [scoring, submit-answer]", sample="yyy", secret="ab")
    judgement = judge_path(
        package, write("answers", {"0.ans": "a", "1.out": "b", "solver.py": "print('busy')"})
    )
    assert (judgement.score, "solver.py" in judgement.notes[0]) == (100, True)
    program = write("program", {"solver.py": "print('a')", "notes.txt": "", "sample/2.ans": "y"})
    assert judge_path(package, program).score == 50
