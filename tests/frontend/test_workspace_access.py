"""Every screen can be used with a screen reader, and fits 1280×720."""

from tests.support.scenes import TALK, finish, use_preset

CROWD = [(x / 10, y / 3, x / 10 + 0.04, y / 3 + 0.12) for x in range(10) for y in range(3)]
OUT_OF_VIEW = """[...document.querySelectorAll(":is(header, .tools, .prompt, .panel-foot) button")]
    .map((button) => button.getBoundingClientRect())
    .filter(({ right, bottom }) => right > innerWidth || bottom > innerHeight).length"""


def test_every_screen_passes_axe(project, cast, film, open_workspace, accessibility_faults):
    def check(stage, *keys):
        work.wait_for(stage)
        work.press(*keys)
        assert accessibility_faults(work.page) == [], (stage, keys)
        assert work.page.evaluate(OUT_OF_VIEW) == 0

    use_preset(project, "lean")
    movie = film(2, CROWD, "boxes")
    work = open_workspace(cast.annotators[0])
    check("boxes", "j")
    check("boxes", "?")
    work.press("Escape", "Escape")
    work.accept_all()
    check("links", "Space")
    work.page.close()

    movie.delete()
    film(2)
    work = open_workspace(cast.annotators[0])
    check("propose", "1", "ArrowRight", "Shift+X")
    check("propose", "Shift+X", "/", "t")
    check("propose", "Escape", "i")
    check("propose", "Escape", "o")
    work.press("Escape")
    work.submit()
    check("idle")

    work = open_workspace(cast.annotators[1])
    check("verify", "k")
    work.verify([])
    finish(cast.annotators[2:], TALK)

    work = open_workspace(cast.admin, "review/")
    check("review", "2")
