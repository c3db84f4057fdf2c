import resource
import sys

import pytest

from gissa.programs.languages import load_languages

JAVA = """
package contest;
class Helper {}
class Start {
    public static void main(String[] arguments) {
        long mebibytes = Runtime.getRuntime().maxMemory() >> 20;
        if (new java.util.Scanner(System.in).next().equals("greedy")) arguments = new String[1 << 28];
        System.out.println(190 < mebibytes && mebibytes <= 200 ? "ok" : "no");
    }
}
"""


def needs(tool):
    return pytest.mark.needs(tool)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Dan.PY", "print('ok')"),
        pytest.param(
            "new.c",
            '#include <stdio.h>\nint main() { puts(__STDC_VERSION__ > 201710 ? "ok" : "no"); }',
            marks=needs("gcc"),
        ),
        pytest.param(
            "A.Cc", 'extern "C" int puts(const char*); int main() { puts("ok"); }', marks=needs("g++")
        ),
        pytest.param("my try.rs", 'fn main() { println!("ok"); }', marks=needs("rustc")),
        pytest.param("my-try.kt", 'fun main() = println("ok")', marks=needs("kotlinc")),
    ],
    ids=lambda value: value[:9],
)
def test_each_language_runs_in_the_sandbox(name, code, batch, run):
    report = run(batch(), code, name)
    assert (report.verdict, report.compile_error) == ("AC", "")


@needs("javac")
def test_java_finds_its_main_class_and_knows_its_memory(batch, run):
    cases = {
        "data/secret/2.in": "greedy",
        "data/secret/1.in": "modest",
        "problem.yaml": "limits: {memory: 256}",
    }
    package = batch(cases | {f"data/secret/{n}.ans": "ok" for n in (1, 2)})
    assert [case.verdict for case in run(package, JAVA, "try.JAVA").root.all_cases()] == ["AC", "MLE"]


# Each first needs one array of 160 MB, and then keeps 60 MB alive while it makes 1 GB of garbage.
JAVA_GARBAGE = """
public class Main {
    static int large() { return new int[40_000_000].length; }
    public static void main(String[] arguments) {
        int[][] alive = new int[large() > 0 ? 600 : 0][];
        for (int i = 0; i < 10_000; i++) alive[i % alive.length] = new int[25_000];
        System.out.println("ok");
    }
}
"""
KOTLIN_GARBAGE = """
fun large() = IntArray(40_000_000).size
fun main() {
    val alive = arrayOfNulls<IntArray>(if (large() > 0) 600 else 0)
    for (i in 0 until 10_000) alive[i % alive.size] = IntArray(25_000)
    println("ok")
}
"""


@pytest.mark.parametrize(
    ("name", "code"),
    [
        pytest.param("Main.java", JAVA_GARBAGE, marks=needs("javac"), id="java"),
        pytest.param("main.kt", KOTLIN_GARBAGE, marks=needs("kotlinc"), id="kotlin"),
    ],
)
def test_garbage_does_not_take_a_jvm_over_the_memory_limit(name, code, batch, run):
    assert run(batch({"problem.yaml": "limits: {memory: 256}"}), code, name).verdict == "AC"


def test_a_capital_c_is_cpp():
    claimed = {
        name: [code for code, language in load_languages().items() if language.is_source(name)]
        for name in ("a.c", "a.C")
    }
    assert claimed == {"a.c": ["c"], "a.C": ["cpp"]}


@pytest.mark.parametrize(
    ("included", "name", "code"),
    [
        ({"helper.py": "word = 'ok'"}, "solution.py", "import helper; print(helper.word)"),
        ({"main.py": "import Main; print(Main.word)"}, "Main.py", "word = 'ok'"),
        ({"hidden/main.py": "print('ok')"}, "__main__.py", "print('no')"),
    ],
)
def test_an_included_driver_is_run_and_a_helper_is_not(included, name, code, batch, run):
    package = batch({f"include/python3/{path}": text for path, text in included.items()})
    assert run(package, code, name).verdict == "AC"


@needs("gcc")
@pytest.mark.skipif(sys.platform != "linux", reason="the stack is always limited")
def test_a_small_stack_is_named(batch, write, gissa):
    code = """
        #include <stdio.h>
        int main() { volatile char a[20 << 20]; for (int i = 20 << 20; i--;) a[i] = 0; puts("ok"); }
    """
    command = ["judge", write("programs", {"deep.c": code}) / "deep.c", "--problem", batch()]
    limited = gissa(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))
    )
    assert "limits the stack to 8 MiB" in " ".join(limited.stdout.split())
    if resource.getrlimit(resource.RLIMIT_STACK)[1] == resource.RLIM_INFINITY:
        assert gissa(*command).returncode == 0
