"""From an invitation to counted work, in the browser."""

from playwright.sync_api import expect

from annotation.models import Answer, Round
from tests.frontend.driver import Workspace
from tests.support.scenes import PASSWORD, STAND, TALK, use_preset


def test_a_newcomer_fails_practice_passes_it_and_then_their_work_counts(
    project, cast, film, live_server, new_page, accessibility_faults
):
    use_preset(project, "solo")
    gold, other, movie = film(2), film(3), film(1)
    cast.admin.send(
        cast.admin.next(box=gold.boxes.earliest("time_ms").pk), {"yes": [STAND, TALK], "gold": True}
    )
    assert Round.objects.filter(kind="gold").count() == 2
    lead, page, home = new_page(), new_page(), f"{live_server.url}/p/lab/"
    session = cast.admin.client.cookies["sessionid"].value
    lead.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

    lead.goto(home + "vocabulary/")
    lead.get_by_text("Write the guide").click()
    lead.get_by_label("What annotators should know").fill("Label <what> you see.\nAsk when in doubt.")
    lead.get_by_role("button", name="Save the guide").click()
    expect(lead.locator("#guide .written")).to_contain_text("Label <what> you see.")
    lead.get_by_role("link", name="stand", exact=True).click()
    assert accessibility_faults(lead) == []
    lead.get_by_role("link", name="Team").click()
    lead.get_by_label("Whom it is for").fill("New student")
    lead.get_by_role("button", name="Make an invitation link").click()
    link = lead.get_by_label("Invitation link").input_value()
    assert accessibility_faults(lead) == []

    page.goto(link)
    for field, text in (("username", "newcomer"), ("password1", PASSWORD), ("password2", PASSWORD)):
        page.locator(f"[name={field}]").fill(text)
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("link", name="Start practising").wait_for()
    lead.goto(home)
    lead.get_by_label(f"Tick {movie.name}").check()
    lead.get_by_text("Give to…").click()
    lead.get_by_label("newcomer").check()
    lead.get_by_role("button", name="Give to those ticked").click()
    expect(lead.get_by_role("row", name=movie.name)).to_contain_text("Given to newcomer")
    expect(lead.locator("#totals")).to_contain_text("none of those chosen can label now")  # until they pass
    assert accessibility_faults(lead) == []
    page.get_by_role("link", name="Start practising").click()
    work, dialog, coaching = Workspace(page), page.get_by_role("dialog"), page.locator("#coaching")
    expect(coaching).to_contain_text("question 1 of 2")
    expect(coaching).to_contain_text("Say what the person in the box is doing")
    work.press("i")
    expect(dialog).to_contain_text("Label <what> you see.")
    work.press("Escape")

    def practise(keys, place, verdict):
        expect(coaching).to_contain_text(place)
        work.wait_for_stills()
        work.press(*keys, "Enter")
        expect(dialog).to_contain_text(verdict)

    practise("2a", "question 1 of 2", "stand ✗ you missed it")
    page.reload()  # neither loses the right answer, nor gives another go
    expect(dialog).to_contain_text("sit ✗ not here")
    assert accessibility_faults(page) == []
    work.press("Enter")
    practise("1a", "question 2 of 2", "Not passed yet: 1 of 2")
    work.press("Enter")
    practise("1a", "question 1 of 2, try 2", "1 of 1 right so far")
    work.press("Enter")
    practise("1a", "question 2 of 2, try 2", "You passed")
    assert not Answer.objects.filter(user__username="newcomer").exists()
    work.press("Enter")

    expect(page.locator("#place")).to_contain_text(movie.name)
    expect(coaching).to_contain_text("Say what")  # their first run
    work.propose(["walk"])
    expect(page.locator("#place")).to_contain_text(other.name)  # which is older, and would have come first
    expect(coaching).not_to_contain_text("Say what")
    work.wait_until_saved()
    assert list(movie.boxes.values_list("truth__label__name", flat=True)) == ["walk"]
    page.goto(home + "my-work/")
    expect(page.locator("#hours tbody tr").first).to_be_visible()
    assert accessibility_faults(page) == []
    page.goto(f"{home}movies/{movie.pk}/")
    page.get_by_role("button", name="Guide").wait_for()
    work.press("i")
    expect(dialog).to_contain_text("Ask when in doubt.")

    lead.goto(home + "team/")
    expect(lead.get_by_role("row", name="New student")).to_contain_text("Passed Try 2: 2 of 2 right")

    lead.clock.install()
    lead.goto(f"{home}movies/{movie.pk}/")
    lead.locator("[data-do=undo]").wait_for()
    lead.keyboard.press("Home")
    lead.clock.fast_forward("30:00")  # a break, which counts as a minute
    with lead.expect_response("**/hours/timeline"):
        lead.keyboard.press("Home")
    assert [spent.seconds for spent in project.time_spent.filter(kind="timeline")] == [60]
