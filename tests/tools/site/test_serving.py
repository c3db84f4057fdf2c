"""The command `gissa serve`: where it listens, what it refuses, and how it ends."""

import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest


def refusal(gissa, *arguments):
    result = gissa("serve", *arguments)
    assert result.returncode == 2, result.stderr
    return result.stderr


@pytest.mark.needs("sandbox")
def test_it_listens_on_loopback_and_only_once(site, gissa):
    site.start()
    listening = rf"(\w+):{int(site.port):04X} 0+:0000 0A"
    assert re.findall(listening, Path("/proc/net/tcp").read_text()) == ["0100007F"]
    assert site.url == f"http://127.0.0.1:{site.port}"
    assert f"cannot listen on 127.0.0.1, port {site.port}" in refusal(gissa, site.folder, "--port", site.port)
    assert "already running" in refusal(gissa, site.folder, "--port", 0)
    assert site.student("anna").hand_in(site.answer(40)).status_code == 201
    for name in ("codes.csv", "history.sqlite"):
        assert (site.results / name).stat().st_mode & 0o077 == 0


def test_a_mistake_in_the_command_is_named_and_leaves_no_files(site, gissa):
    not_pem = site.folder / "contest.yaml"
    for options, words in [
        (["--cert", not_pem], "go together"),
        (["--cert", not_pem, "--key", not_pem], "must be a certificate and its key"),
        (["--url", "https://localhost/round"], "without a path"),
        (["--url", "http://["], "without a path"),
    ]:
        assert words in refusal(gissa, site.folder, "--port", 0, *options)
    assert "has no contest.yaml" in refusal(gissa, site.root / "prices", "--port", 0)
    assert not site.results.exists()


@pytest.mark.needs("sandbox")
def test_a_worker_runs_what_is_handed_in_and_the_coach_sees_it(site):
    task = (site.root / "prices/task.yaml").read_text() + "data: data\nlibraries: []"
    site.write({"prices/task.yaml": task, "prices/data/test.csv": "id\na\nb\n"})
    anna = site.start("--cluster", "--jobs", "0").student("anna")
    anna.hand_in(f"open('submission.csv', 'w').write({site.answer(40)!r})", "a.py")
    coach = site.coach()
    site.until(lambda: "0 programs running and 1 waiting" in coach.get("/coach/").text)
    command = [sys.executable, "-m", "gissa_tools", "worker", site.results / "worker.json", "--name", "lab-7"]
    with subprocess.Popen([*command, "--jobs", "1"]) as worker:
        try:
            assert [attempt["points"] for attempt in anna.judged_attempts()] == [40]
            assert "lab-7" in coach.get("/coach/").text
        finally:
            worker.kill()
    assert "lab-7" in coach.get("/coach/attempts.csv").text


@pytest.mark.needs("openssl")
def test_https_under_the_name_in_the_certificate(site):
    cert, key = site.root / "cert.pem", site.root / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    subprocess.run(["openssl", *request.split(), *names, "-out", cert, "-keyout", key], check=True)
    site.start("--cert", cert, "--key", key)
    assert site.url == f"https://127.0.0.1:{site.port}"
    site.kill()
    site.start("--cert", cert, "--key", key, "--url", f"https://localhost:{site.port}/")
    link = f"https://localhost:{site.port}/join/{site.codes['anna']}"
    assert link in (site.results / "codes.csv").read_text()

    site.url = f"https://127.0.0.1:{site.port}"
    anna = site.visitor()
    anna.verify = str(cert)
    anna.headers["Referer"] = f"{site.url}/"
    anna.submit("/join", code=link).raise_for_status()
    assert [cookie.secure for cookie in anna.cookies] == [True]
    response = anna.submit("/problems/prices/attempts", files={"file": ("a.csv", site.answer(40))})
    assert "a.csv is stored as attempt 1" in response.text


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_during_a_stalled_upload_and_download(site, ending):
    task = (site.root / "prices/task.yaml").read_text() + "statement: s.md"
    site.write({"prices/task.yaml": task, "prices/s.md": "![](a.png)", "prices/a.png": bytes(30 << 20)})
    anna = site.start().student("anna")
    assert anna.hand_in(site.answer(40)).status_code == 201
    upload, _ = anna.begin_upload(site.answer(50), 0.5)
    idle = socket.create_connection(("127.0.0.1", int(site.port)))
    with upload, idle, anna.get("/problems/prices/files/a.png", stream=True) as download:
        assert download.ok and anna.judged_attempts()
        site.process.send_signal(ending)
        assert site.process.wait(timeout=30) == 130  # A stalled upload would last for a minute.
    assert f"\nEverything is kept in {site.results}." in site.stderr
    assert '"anna",1,40' in (site.results / "gradebook.csv").read_text()
