"""Handing in on the site."""


def test_an_upload_is_scored_and_ranked(site):
    anna = site.start().student("anna")
    response = anna.hand_in(site.answer(public=40, private=70))
    assert (response.status_code, response.json()["number"]) == (201, 1)
    assert [(each["status"], each["points"]) for each in anna.judged_attempts()] == [("counted", 40)]
    first = anna.api("/standings").json()["standings"][0]
    assert (first["student"], first["rank"], first["total"]) == ("anna", 1, 40)
