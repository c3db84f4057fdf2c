# Keys are Kattis's language codes, which also name the folders under a package's include/.
python3:
  name: Python 3
  extensions: [.py, .py3, .ipynb]
  check: >-
    {python} -I -S -c "import sys; sys.tracebacklimit = 0;
    [compile(open(name, 'rb').read(), name[2:], 'exec') for name in sys.argv[1:]]" {files}
  run: "{python} {main}"
java:
  name: Java
  extensions: [.java]
  entry: \bvoid\s+main\s*\(
  # The -J flags only make the compiler itself start sooner.
  compile: javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -sourcepath . -d . {files}
  # An array must fit in one generation of the heap. NewRatio gives the old one 8/9 of it, in place of 2/3.
  run: >-
    java -Dfile.encoding=UTF-8 -XX:+UseSerialGC -XX:NewRatio=8 -Xss64m -Xms{heap}m -Xmx{heap}m
    -cp {folder} {class}
  readable: [/etc/java*]
kotlin:
  name: Kotlin
  extensions: [.kt]
  entry: \bfun\s+main\s*\(
  # Kattis runs it with `kotlin`, a shell script, which would have to start processes.
  compile: >-
    kotlinc -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=. -include-runtime
    -d {binary}.jar {files}
  run: >-
    java -Dfile.encoding=UTF-8 -XX:+UseSerialGC -XX:NewRatio=8 -Xss64m -Xms{heap}m -Xmx{heap}m
    -cp {binary}.jar {class}
  readable: [/etc/java*]
rust:
  name: Rust
  extensions: [.rs]
  entry: \bfn\s+main\s*\(
  compile: rustc -C opt-level=3 -C target-cpu=native --crate-type bin --crate-name program --edition 2021 {main} -o {binary}
  which: rustup which rustc
  run: "{binary}"
c:
  name: C
  extensions: [.c]
  # gnu2x and gnu++2b are the names of gnu23 and gnu++23 that older compilers know too.
  compile: gcc -O2 -std=gnu2x -pthread -o {binary} {files} -lm
  run: "{binary}"
cpp:
  name: C++
  extensions: [.cpp, .cc, .cxx, .c++, .C]
  compile: g++ -O2 -std=gnu++2b -pthread -o {binary} {files}
  run: "{binary}"
