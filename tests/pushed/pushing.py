from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.scenes import drain

HEADER = "movie,second,x1,y1,x2,y2,track_id,person_score,action,action_score"
LEFT, RIGHT = "0.1,0.1,0.4,0.9", "0.6,0.1,0.9,0.9"


def push(admin, rows, name="mine", **choices):
    """Returns it as the API describes it once a worker has had its turn."""
    file = SimpleUploadedFile("mine.csv", "\n".join(rows).encode())
    sent = admin.client.post(f"{admin.api}/pushes", {"name": name, "file": file, **choices})
    assert sent.status_code == 202, sent.content
    drain("labels")
    return admin.client.get(f"{admin.api}/pushes/{sent.json()['id']}").json()


def lanes(person, pushed, movie, **query):
    """By second and person, the model's labels."""
    assert pushed["state"] == "finished", pushed["error"]
    [prediction] = [one["id"] for one in pushed["predictions"] if one["movie"] == movie.pk]
    found = person.client.get(f"{person.api}/predictions/{prediction}/keyframes", query).json()
    return {
        (keyframe["time"] // 1000, box["person"]): box["model"]
        for keyframe in found["keyframes"]
        for box in keyframe["boxes"]
    }
