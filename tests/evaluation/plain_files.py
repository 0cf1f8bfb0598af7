import json

from click.testing import CliRunner

from tercet.cli import main

LEFT, RIGHT = (0.0, 0.0, 0.4, 1.0), (0.6, 0.0, 1.0, 1.0)


def save(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def save_label_map(path, ids):
    path.write_text("".join(f'item {{\n  name: "class {number}"\n  id: {number}\n}}\n' for number in ids))
    return path


def tercet(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def tercet_json(*arguments):
    result = tercet(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def scored(folder, truths, detections, *options):
    files = save(folder / "truth.csv", truths), save(folder / "detections.csv", detections)
    return tercet_json("evaluate", *files, *options)
