from playwright.sync_api import expect


def test_the_api_page_shows_every_route_and_asks_no_other_host(live_server, project, cast, page):
    client, asked = cast.researcher.client, []
    cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.on("request", lambda request: asked.append(request.url))

    page.goto(f"{live_server.url}/api/docs/")

    expect(page.get_by_text(f"{live_server.url}/api/projects")).to_be_visible()
    paths = client.get("/api/schema").json()["paths"]
    expect(page.locator(".opblock")).to_have_count(sum(map(len, paths.values())))
    next_task = page.locator(".opblock", has_text="/tasks/next")
    next_task.get_by_text("/tasks/next").click()
    expect(next_task).to_contain_text("candidates")
    expect(next_task.get_by_role("button", name="Try it out")).to_have_count(0)
    projects = page.locator("#operations-projects-projects_list")
    projects.get_by_text("/api/projects").click()
    projects.get_by_role("button", name="Try it out").click()
    projects.get_by_role("button", name="Execute").click()
    expect(projects.locator(".live-responses-table")).to_contain_text('"slug": "lab"')
    assert all(url.startswith(f"{live_server.url}/") for url in asked)
