"""Small BORIS projects."""

import json

ETHOGRAM = [
    {"code": "rest", "type": "State event", "key": "R", "category": "Posture", "excluded": "run"},
    {"code": "run", "type": "State event", "key": "u", "category": "Posture", "excluded": "rest"},
    {"code": "call", "type": "Point event", "key": "c", "category": "", "excluded": ""},
]
ETHOGRAM[0]["description"] = "Lying still"


def boris_observation(events, lengths, **fields):
    media = {"type": "MEDIA", "file": {"1": list(lengths), "2": []}, "media_info": {"length": lengths}}
    return (media if lengths else {"type": "LIVE", "file": []}) | {"events": events} | fields


def boris_project(folder, observations):
    path = folder / "study.boris"
    path.write_text(json.dumps({"observations": observations, "behaviors_conf": dict(enumerate(ETHOGRAM))}))
    return path
