"""One small file of each format. Pixel formats are drawn on a 200×100 movie at 10 fps."""

import json
import pickle

import numpy as np

from formats.annotations import BOX
from formats.keyframe_boxes import MovieShape, Sampling

SHAPE = MovieShape(200, 100, 10)
SAMPLING = Sampling(lambda video_id: SHAPE)

AVA = "007,0902,0.100,0.200,0.500,0.900,12,0\n007,0903,0.125,0.200,0.500,0.900,17,3\n"
LABEL_MAP = 'label {\n  name: "stand"\n  label_id: 12\n  label_type: PERSON_MOVEMENT\n}\n'
MOT = "1,5,20,10,80,40,1,1,1\n2,5,22,10,80,40,1,1,1\n11,5,40,10,80,40,1,1,1\n"
FRAME_TABLE = "video_id,frame,label,x1,y1,x2,y2\nhall,1,wave,20,10,100,50\nhall,11,wave,40,10,120,50\n"
CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <meta>
    <task><name>first try</name>
      <labels><label><name>person</name><attributes>
        <attribute><name>remark</name><input_type>text</input_type></attribute>
      </attributes></label></labels>
      <original_size><width>400</width><height>200</height></original_size>
    </task>
    <source>hall.mp4</source>
  </meta>
  <track id="3" label="person">
    <box frame="0" outside="0" xtl="40" ytl="20" xbr="200" ybr="100">
      <attribute name="pose">stand</attribute><attribute name="wave">true</attribute>
      <attribute name="eat">false</attribute><attribute name="remark">tall</attribute>
    </box>
    <box frame="20" outside="1" xtl="120" ytl="20" xbr="280" ybr="100"/>
  </track>
</annotations>
"""


def via(*regions, file="hall.mp4"):
    """Regions are (time or still's name, answers)."""
    names = [place if isinstance(place, str) else file for place, _ in regions]
    return json.dumps(
        {
            "attribute": {
                "1": {"aname": "action", "options": {"0": "stand", "1": "wave"}},
                "2": {"aname": "Person ID", "options": {}},
            },
            "file": {
                key: {"fname": name, "type": 4 if name == file else 2} for key, name in enumerate(names)
            },
            "view": {key: {"fid_list": [key]} for key in range(len(names))},
            "metadata": {
                key: {
                    "vid": key,
                    "z": [] if isinstance(place, str) else [place],
                    "xy": [2, 20, 10, 80, 40],
                    "av": av,
                }
                for key, (place, av) in enumerate(regions)
            },
        }
    )


def tube_pickle(protocol=2):
    tube = np.array([[frame, 40, 20, 200, 100] for frame in range(1, 12)], np.float32)
    video = "wave/hall"
    data = {
        "labels": ["eat", "wave"],
        "gttubes": {video: {np.int64(1): [tube]}},
        "resolution": {video: (200, 400)},
    }
    return pickle.dumps(data, protocol)


def people(annotations):
    """Rows of video id, time, box, action name and person id."""
    rows = annotations.rows.select("video_id", "time_ms", *BOX, "action_id", "person_id").rows()
    return [
        (video, time, tuple(round(side, 3) for side in box), annotations.label_names.get(action), person)
        for video, time, *box, action, person in rows
    ]
