"""The main round in Firefox, with Mozilla's own driver, since Playwright needs a special build."""

import json
import os
import subprocess
import zipfile
from datetime import datetime, timedelta

import pytest

pytestmark = pytest.mark.needs("marionette_driver", "firefox-esr", "sandbox")

PREFERENCES = {
    "marionette.port": 0,  # Firefox takes a free port, and writes its number in the profile.
    "network.dns.disabled": True,  # With this, it can reach nothing by name.
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "extensions.update.enabled": False,
    "toolkit.telemetry.enabled": False,
    "browser.download.folderList": 2,  # This means the folder in `browser.download.dir`.
    "browser.download.alwaysOpenPanel": False,
}


@pytest.fixture
def firefox(site, tmp_path):
    from marionette_driver.marionette import Marionette

    profile = tmp_path / "profile"
    preferences = PREFERENCES | {"browser.download.dir": str(tmp_path)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
    site.write({"profile/user.js": "\n".join(lines)})
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = site.until(lambda: port_file.exists() and port_file.read_text())
            browser = Marionette("127.0.0.1", port=int(port))
            browser.start_session()
            browser.timeout.implicit = 60
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


def test_a_whole_round(site, firefox, tmp_path):
    def see(text):
        # A script gives None if the page is loaded anew while it runs.
        site.until(
            lambda: firefox.execute_script("return document.body?.innerText.includes(arguments[0])", [text])
        )

    def click(text):
        firefox.find_element("xpath", f"(//a | //button)[normalize-space() = '{text}']").click()

    def type_into(field, text):
        firefox.find_element("id", field).send_keys(text)

    def hand_in(name, content):
        site.write({name: content})
        firefox.execute_script("document.getElementById('file').scrollIntoView()")
        type_into("file", str(tmp_path / name))
        click("Hand in")
        see(f"{name} is stored")

    task = (tmp_path / "prices/task.yaml").read_text()
    deadline = datetime.now() + timedelta(hours=2.5)
    site.write(
        {
            "round/contest.yaml": f"problems: {{prices: ../prices}}\ndeadline: {deadline:%FT%T}",
            "prices/task.yaml": f"{task}statement: statement.md\ndata: data\n",
            "prices/statement.md": "Predict what each flat costs.",
            "prices/data/test.csv": "id\na\nb\n",
        }
    )
    firefox.navigate(f"{site.start().url}/join/{site.coach_code}")
    click("Students")
    type_into("names", "red\nblue")
    click("Add")
    code = firefox.find_element("css selector", "[data-key=red] .code").text
    click("Sign out")

    type_into("code", code)
    click("Sign in")
    click("prices")
    see("Predict what each flat costs.")
    see("2:2")
    click("Download the handout")
    site.until(lambda: zipfile.is_zipfile(tmp_path / "prices.zip"))
    hand_in("first.csv", site.answer(public=80, private=30))
    hand_in("model.py", "rows = []\nprint(rows[3])\n")
    site.coach().submit("/coach/announcements", text="Lunch is at noon.")
    see("80.00")
    see("IndexError: list index out of range")
    see("Lunch is at noon.")
    click("Sign out")

    type_into("code", site.coach_code)
    click("Sign in")
    click("Final")
    firefox.find_element("name", "yes").click()
    click("Publish the final")
    see("The final is published")
    firefox.navigate(f"{site.url}/join/{code}")
    click("Sign in as red")
    click("Your full report")
    assert "30.00" in firefox.find_element("id", "attempt").text
