"""What the next person at a computer can find of the last one's footage."""

from playwright.sync_api import expect

from movies.models import Keyframe
from tests.support.scenes import LEFT, RIGHT

STATUSES = "urls => Promise.all(urls.map(async url => (await fetch(url, {cache: 'force-cache'})).status))"


def test_footage_is_fetched_once_and_does_not_outlast_a_flag_or_a_removal(cast, film, open_workspace):
    movie, person = film(3, [LEFT, RIGHT]), cast.annotators[0]
    work = open_workspace(person)
    work.wait_for_next_clip()
    work.propose(["sit"])
    work.wait_for_stills()
    requested = work.page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    footage = [address for address in requested if "/media/" in address]
    (clip,) = [address for address in footage if address.endswith(".mp4")]
    assert len(footage) == len(set(footage))

    movie.keyframes.filter(time_ms=1000).update(status=Keyframe.Status.FLAGGED)
    assert work.page.evaluate(STATUSES, [clip]) == [404]
    person.user.memberships.all().delete()
    assert set(work.page.evaluate(STATUSES, footage)) == {404}


def test_signing_out_closes_other_tabs_and_back_shows_nothing(cast, film, open_workspace, live_server):
    film(1)
    workspace = open_workspace(cast.annotators[0]).page
    tab = workspace.context.new_page()
    tab.goto(f"{live_server.url}/p/lab/")

    tab.get_by_role("button", name="Sign out").click()

    expect(workspace).to_have_url(f"{live_server.url}/login/?next=%2Fp%2Flab%2Flabel%2F")
    expect(tab).to_have_url(f"{live_server.url}/login/")
    tab.go_back()
    expect(tab).to_have_url(f"{live_server.url}/login/?next=/p/lab/")
