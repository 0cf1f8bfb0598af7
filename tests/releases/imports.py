import json

from detection.models import Box
from quality.totals import site_counts
from tests.releases.helpers import exported, lines, tercet

LEFT, RIGHT = "0.100,0.100,0.400,0.900", "0.600,0.100,0.900,0.900"
WALKING = [f"hall,000{second},{LEFT},14,7" for second in range(3)]


def written(folder, name, rows):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(rows if isinstance(rows, str) else "".join(f"{row}\n" for row in rows), "utf-8")
    return path


def imported(*arguments):
    return json.loads(tercet("import", *arguments, "--json").stdout)


def refusal(*arguments):
    before = site_counts()
    message = tercet("import", *arguments, fails=True).output
    assert site_counts() == before
    return message


def table(folder, name="train.csv"):
    return lines(exported(folder / "out")[name])


def links():
    return list(
        Box.objects.present().exclude(link_score=None).order_by("time_ms").values_list("time_ms", "person")
    )
