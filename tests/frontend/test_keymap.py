"""The one table from which the workspace, the timeline and "more like this" take their keys."""

from collections import defaultdict

from projects.models import SHORTCUTS
from tests.support.keystrokes import KEYMAP


def test_a_key_belongs_to_one_command_and_the_arrows_also_move_a_selected_box():
    commands = defaultdict(list)
    for name, binding in KEYMAP.items():
        for key in binding["keys"]:
            commands[key].append(name)

    assert {key: names for key, names in commands.items() if len(names) > 1} == {
        "ArrowLeft": ["move", "back"],
        "ArrowRight": ["move", "forward"],
        "ArrowUp": ["move", "above"],
        "ArrowDown": ["move", "below"],
    }


def test_tab_is_left_to_the_browser_and_the_labels_keys_to_labels_wherever_there_are_any():
    reserved = {*SHORTCUTS, "Tab", "Shift+Tab"}

    taking = {name: each.get("screens") for name, each in KEYMAP.items() if reserved & {*each["keys"]}}

    assert taking == {"pick": ["links"]}
