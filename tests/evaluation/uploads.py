from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.scenes import LEFT, RIGHT, SIT, STAND, drain

# Against the `release` fixture. Standing: a false alarm on a sitter, then both hits. Sitting: a hit, a
# false alarm where nobody is, and a miss.
DETECTIONS = [
    ("park", 0, *LEFT, STAND, 0.9),
    ("yard", 0, *LEFT, STAND, 0.8),
    ("yard", 1, *LEFT, STAND, 0.7),
    ("park", 0, *LEFT, SIT, 0.6),
    ("park", 2, *RIGHT, SIT, 0.5),
]
MAP = (2 / 3 + 1 / 2) / 2


def as_file(rows, name="run 7.csv"):
    return SimpleUploadedFile(name, "".join(",".join(map(str, row)) + "\n" for row in rows).encode())


def upload(person, rows=DETECTIONS, **fields):
    return person.client.post(f"{person.api}/scores", {"file": as_file(rows), **fields})


def scored(person, rows=DETECTIONS, **fields):
    accepted = upload(person, rows, **fields)
    assert accepted.status_code == 202, accepted.content
    drain("labels")
    return person.client.get(f"{person.api}/scores/{accepted.json()['id']}").json()
