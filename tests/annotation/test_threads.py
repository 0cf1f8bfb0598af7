"""Asking a reviewer, by the API: who sees what, and what reading it costs."""

from uuid import uuid4

import pytest

from annotation.models import Answer, Thread
from pipeline.ingest.intake import delete_movie
from pipeline.reopen import set_status
from tests.support.scenes import SIT, STAND, Person, bare_movie, place_people, seeing, truth, use_preset


@pytest.fixture
def movie(project):
    return place_people(bare_movie(project, 2))


def ask(person, task, text="I put sit. Right?", **fields):
    asked = {"key": str(uuid4()), "ticket": task["ticket"], "round": task["items"][-1]["round"], "text": text}
    return person.post("threads", **asked | fields)


def reply(person, thread, text="They stand."):
    assert person.post(f"threads/{thread}/read").status_code == 200
    assert person.post(f"threads/{thread}/messages", key=str(uuid4()), text=text).status_code == 200


def everything(person, thread):
    pages = ("/p/lab/questions/?all", f"/p/lab/questions/{thread}/", f"{person.api}/threads")
    return "".join(person.client.get(page).text for page in pages)


def test_nobody_votes_after_reading_anothers_words(project, cast, movie):
    (one, two, _), reviewer = cast.annotators, Person(project, "reviewer", "reviewer")
    task, theirs, key = one.next(), reviewer.next(), str(uuid4())
    thread = ask(one, task, key=key).json()["id"]
    assert ask(one, task, key=key).json()["id"] == thread
    assert not Answer.objects.exists()
    assert "I put sit" not in everything(two, thread) + everything(reviewer, thread)
    assert two.post(f"threads/{thread}/read").status_code == 403
    assert "Questions (1)" in reviewer.client.get("/p/lab/").text
    assert reviewer.post(f"threads/{thread}/messages", key=str(uuid4()), text="Hm").status_code == 400
    reply(reviewer, thread)
    assert "I put sit" in everything(reviewer, thread)
    assert reviewer.send(theirs, {"yes": [SIT]}).json()["counted"] == 0
    assert reviewer.next() is None

    assert "They stand" not in everything(one, thread)
    assert one.client.get(f"{one.api}/threads?unread=true").json()["count"] == 1
    assert one.send(task, {"yes": [SIT]}, key=key).json()["counted"] == 2
    assert one.post(f"threads/{thread}/read").json()["messages"][1]["text"] == "They stand."
    assert one.client.get(f"{one.api}/threads?unread=true").json()["count"] == 0
    assert one.send(task, {"yes": [STAND]}, corrects=key).json()["counted"] == 0
    assert one.post(f"threads/{thread}/messages", key=str(uuid4()), text="Why?").json()["open"]


def test_a_task_left_for_later_comes_back_or_goes_to_a_reviewer(project, movie):
    use_preset(project, "solo")
    one, admin = Person(project, "one", "annotator"), Person(project, "admin")
    task = one.next()
    thread = ask(one, task).json()["id"]
    one.post("tasks/skip", tasks=[task["id"]])
    assert one.next(skipped=False) is None
    reply(admin, thread)
    assert one.next(skipped=False)["items"] == task["items"]
    one.post(f"threads/{thread}/read")
    use_preset(project, "solo")  # a recount
    assert one.next() is None
    admin.do(STAND, review=True, expect="review")
    assert truth() == {0: [STAND], 1: [STAND]}


def test_a_reply_gives_away_no_practice_question(project, cast, movie):
    one, admin = cast.annotators[0], cast.admin
    admin.send(admin.next(box=movie.boxes.earliest("time_ms").pk), {"yes": [STAND], "gold": True})
    task = one.next()
    thread = ask(one, task).json()["id"]
    reply(admin, thread)
    assert "This is a gold question" in everything(admin, thread)
    assert "practice question first" in one.post(f"threads/{thread}/read").json()["detail"]
    one.send(task, seeing(task, [STAND]))
    assert one.post(f"threads/{thread}/read").json()["hidden"] == 0
    assert "gold" not in everything(one, thread)


def test_the_guide_takes_a_reply_once_and_flagged_footage_stays_hidden(project, cast, movie):
    one, admin = cast.annotators[0], cast.admin
    task = one.next()
    for bad in ({"text": " "}, {"text": "x" * 2001}, {"round": 10**9}):
        assert ask(one, task, **bad).status_code == 400
    assert ask(cast.annotators[1], task).status_code == 400
    thread = ask(one, task, "<b>So?</b>").json()["id"]
    reply(admin, thread)
    for _ in range(2):
        assert admin.post(f"threads/{thread}/guide", text="Leaning\r\nis standing.").json()["in_guide"]
    assert one.client.post(f"/p/lab/questions/{thread}/", {"do": "guide", "text": "x"}).status_code == 403
    assert one.client.get(f"{one.api}/vocabulary").json()["guide"] == "Leaning\nis standing."
    page = f"/p/lab/questions/{thread}/"
    assert "&lt;b&gt;So?" in admin.client.get(page).text
    assert "/media/" in everything(admin, thread)
    set_status(movie, [1000], "flagged")
    assert "/media/" not in everything(admin, thread) + everything(one, thread)
    delete_movie(movie.pk)
    assert not Thread.objects.exists()
