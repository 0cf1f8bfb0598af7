"""The keys that the effort benchmark counts are exactly those that the real page needs."""

import pytest

from annotation.labels import describe_vocabulary
from annotation.models import Answer
from tests.support.keystrokes import keystrokes, link_keystrokes
from tests.support.scenes import CARRY, LEFT, LISTEN, RIGHT, SIT, STAND, TALK, WALK, WATCH, use_preset

READ, SWIM = 48, 13  # these have no shortcut
# Keys are due while the clip plays. Only from inside the page do they land on their keyframe on any machine.
PRESS_AT_KEYFRAMES = """async (strokes) => {
    for (const [keyframe, name] of strokes) {
        while (document.querySelector(".keyframe[aria-current=true]").dataset.argument != keyframe) {
            if (!document.querySelector("[data-playing=true]")) throw Error(`Stopped short of ${keyframe}`);
            await new Promise(requestAnimationFrame);
        }
        const key = name == "Space" ? " " : name;
        const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
        const typed = document.activeElement.dispatchEvent(event) && key.length == 1;
        if (typed) document.execCommand("insertText", false, key);
    }
}"""

PROPOSED = [{STAND, READ}, {STAND, READ}, {SIT, READ, TALK}, {SIT, READ, TALK}, {SIT, READ, TALK}]
WANTED = {
    "propose": [{STAND, READ}, {WALK, TALK}, {WALK, TALK, WATCH}, {WALK, TALK, WATCH}, {SWIM}],
    "verify": [{STAND, READ}, {STAND}, {SIT, TALK}, {SIT, READ}, {SIT, READ}],
    "add": [{WALK, CARRY}, {WALK, CARRY}, {SIT, CARRY, LISTEN}, {SIT, READ}, {SIT, READ}],
}


@pytest.mark.parametrize(
    ("preset", "proposers", "case", "seconds", "count"),
    [
        ("standard", 0, "propose", 5, 26),
        ("standard", 3, "verify", 5, 13),
        ("lean", 1, "add", 5, 16),
        ("paper", 0, "propose", 1, 7),
        ("paper", 3, "verify", 1, 3),
    ],
)
def test_the_counted_keys_give_the_wanted_answers(
    project, cast, film, open_workspace, preset, proposers, case, seconds, count
):
    use_preset(project, preset)
    film(seconds)
    for person in cast.annotators[:proposers]:
        person.send(person.next(), lambda item: {"yes": sorted(PROPOSED[item["time"] // 1000])})
    me, wanted = cast.annotators[2], WANTED[case][:seconds]
    plan = keystrokes(me.next(), describe_vocabulary(project), wanted)
    work = open_workspace(me)
    work.press("+", "+", "+")

    work.page.evaluate(PRESS_AT_KEYFRAMES, [(stroke.keyframe, stroke.key) for stroke in plan])
    work.wait_for("idle")

    stored = Answer.objects.filter(submission=project.submissions.latest("pk")).order_by("round__time_ms")
    assert [set(answer.body["yes"]) for answer in stored] == wanted
    assert len(plan) == count


def test_the_counted_keys_accept_links_that_are_right(project, cast, film, open_workspace):
    film(4, lambda time_ms: {0: LEFT, 1 + time_ms // 2000: RIGHT}, "links")
    plan = link_keystrokes(cast.annotators[0].next())
    work = open_workspace(cast.annotators[0])

    work.press(*(stroke.key for stroke in plan))
    work.wait_for("propose")

    assert len(plan) == 3
    assert Answer.objects.filter(stage="links", counted=True).count() == 3
