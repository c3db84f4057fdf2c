import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gissa_tools.downloads import transfer
from gissa_tools.hotorcold import vocabulary

SWEEP = """
def play(words, most_rounds=1000):
    for _ in range(min(int(input()), most_rounds)):
        input()
        for word in words:
            print(word, flush=True)
            if input() == "YES":
                break
"""


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self, status=200, start=0):
        if self.path not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[self.path]
        large = self.path.endswith(".safetensors")
        self.send_response(status)
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("ETag", f'"{hashlib.new("sha256" if large else "sha1", content).hexdigest()}"')
        self.send_header("X-Repo-Commit", self.path.partition("/resolve/")[2][:40])
        if status == 206:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((self.path, start))
        content = self.server.files.get(self.path, b"")
        fault = next(self.server.faults.get(self.path, iter([])), None)
        if fault == "no ranges":
            start = 0
        if fault == "busy" or (start and start >= len(content)):
            self.send_error(503 if fault == "busy" else 416)
            return
        self.do_HEAD(206 if start else 200, start)
        body = content[::-1] if fault == "garbled" else content[start:]
        self.wfile.write(body[:fault] if isinstance(fault, int) else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server of `files`, by path, which notes each (path, first byte) that it is `asked` for.

    `faults[path]` yields a fault for each request: "busy", "no ranges", "garbled", or the number of bytes
    after which to break off.
    """
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(backoff_factor=0))
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GISSA_SOURCES", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.asked = {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def short_game(gissa, tmp_path_factory):
    """A folder with a short words.txt, and the page game.html of up.py, which fails group 2; and its JSON.

    up.py and down.py try every word, in opposite orders.
    """
    folder, words = tmp_path_factory.mktemp("game"), vocabulary.read(None)[::80]
    (folder / "words.txt").write_text("\n".join(words), encoding="utf-8")
    (folder / "up.py").write_text(f"{SWEEP}play({words}, 20)", encoding="utf-8")
    (folder / "down.py").write_text(f"{SWEEP}play({words[::-1]})", encoding="utf-8")
    options = "--vocabulary words.txt --group 1 --group 2 --json --html game.html"
    return folder, json.loads(gissa("judge", "up.py", *options.split(), cwd=folder).stdout)
