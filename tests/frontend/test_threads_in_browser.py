"""A question, from the workspace to a reviewer, the guide and back."""

from playwright.sync_api import expect

from annotation.models import Answer, Thread
from tests.support.scenes import bare_movie


def test_a_question_outlasts_a_lost_connection_and_its_reply_joins_the_guide(
    project, cast, film, open_workspace, live_server, new_page, accessibility_faults
):
    movie, other = film(1), film(2)
    work = open_workspace(cast.annotators[0])
    page, lead, home = work.page, new_page(), f"{live_server.url}/p/lab/"
    page.route("**/threads", lambda route: route.abort())
    work.press("1", "h")
    page.keyboard.type("Is <leaning> standing?")
    assert accessibility_faults(page) == []
    work.press("Shift+Enter")
    expect(page.locator("#place")).to_contain_text(other.name)
    page.reload()
    expect(page.locator("#threads")).to_contain_text("1 question unsent")
    with page.expect_response("**/threads"):
        page.unroute("**/threads")
    assert Thread.objects.get().movie == movie
    assert not Answer.objects.exists()

    session = cast.admin.client.cookies["sessionid"].value
    lead.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    lead.goto(home)
    lead.get_by_label(f"Tick {other.name}").check()
    bare_movie(project, 1, "newest")
    expect(lead.get_by_label("Tick newest")).not_to_be_checked(timeout=60_000)
    expect(lead.get_by_label(f"Tick {other.name}")).to_be_checked()
    lead.get_by_role("button", name="Put first").click()
    expect(lead.get_by_role("row", name=other.name)).to_contain_text("First")
    lead.get_by_role("link", name="Questions (1)").click()
    assert accessibility_faults(lead) == []
    lead.get_by_role("link", name="Open the question").click()
    lead.get_by_role("button", name="Read the question").click()
    expect(lead.locator(".said")).to_have_text("Is <leaning> standing?")
    lead.get_by_label("Your reply").fill("Yes, here it is.")
    lead.get_by_role("button", name="Send").click()
    lead.get_by_text("Make the reply part of the guide").click()
    assert accessibility_faults(lead) == []
    lead.get_by_label("Words to add").fill("Leaning is standing.")
    lead.get_by_role("button", name="Add to the guide").click()
    expect(lead.get_by_role("status")).to_contain_text("now in the guide")

    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#threads")).to_contain_text("1 new reply")
    page.goto(f"{home}questions/{Thread.objects.get().pk}/")
    page.get_by_role("button", name="Read the reply").click()
    expect(page.locator(".said").last).to_have_text("Yes, here it is.")
