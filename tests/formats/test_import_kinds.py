"""Other tools' files, as they really come, and corrections to how they are read."""

import io
import json
import pickle
import re
from zipfile import ZipFile

import numpy as np
import pytest

from core.errors import BadInput
from formats.keyframe_boxes import MovieShape, Sampling
from formats.meanings import Meanings
from formats.recognise import read_annotations
from tests.formats.samples import SHAPE, people, via

BOX = (0.1, 0.1, 0.5, 0.5)


def read(path, shape=SHAPE, actions=(), **corrections):
    meanings = Meanings({kind.rstrip("_"): parts for kind, parts in corrections.items()})
    return read_annotations(path, Sampling(lambda video_id: shape, meanings=meanings, actions=actions))


def track(label="person", number='id="0"', left=20, **attributes):
    answers = "".join(f'<attribute name="{name}">{value}</attribute>' for name, value in attributes.items())
    box = f'<box frame="0" xtl="{left}" ytl="10" xbr="100" ybr="50">{answers}</box>'
    return f'<track {number} label="{label}">{box}</track>'


def cvat(*tracks, declared=()):
    attributes = "".join(f"<attribute>{text}</attribute>" for text in declared)
    label = f"<label><name>person</name><attributes>{attributes}</attributes></label>"
    meta = f"<meta><task><name>hall</name><labels>{label}</labels></task></meta>"
    return f"<annotations>{meta}{''.join(tracks)}</annotations>"


def actions_in(annotations):
    return sorted(row[3] for row in people(annotations) if row[3])


@pytest.mark.parametrize("is_old", [True, False])
@pytest.mark.parametrize(
    ("kind", "name", "options", "value", "expected"),
    [
        ("select", "smoking", "yes,no", "yes", ["smoking"]),
        ("radio", "smoking", "Yes,No", "No", []),
        ("select", "smoking", "0,1", "1", ["smoking"]),
        ("checkbox", "smoking", "false", "true", ["smoking"]),
        ("text", "smoking", "", "yes", ["smoking"]),
        ("text", "action", "", "walk", ["walk"]),
        ("select", "pose", "__undefined__,sit", "sit", ["sit"]),
        ("select", "pose", "__undefined__,sit", "__undefined__", []),
        ("text", "old_id", "", "ped1", []),
        ("select", "personId", "anna,ben", "anna", []),
        ("text", "seen", "", "by the door", []),
        ("number", "count", "0,9,1", "1", []),
        ("select", "level", "1,2,3", "1", []),
        ("select", "gender", "f,m", "f", []),
        ("select", "who", "male,female", "male", []),
        ("checkbox", "is_truncated", "false", "true", []),
        ("select", "occlusion", "none,part,full", "part", []),
    ],
)
def test_only_a_cvat_attribute_that_says_what_someone_does_is_an_action(
    saved, is_old, kind, name, options, value, expected
):
    lines = options.replace(",", "\n")
    new = f"<name>{name}</name><input_type>{kind}</input_type><values>{lines}</values>"
    content = cvat(track(**{name: value}), declared=[f"~{kind}={name}:{options}" if is_old else new])
    assert actions_in(read(saved(content))) == expected


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Person", "car", "forklift", "traffic_light"], {0: None}),
        (["ped", "waving", "fall", "sit"], {0: None, 1: "waving", 2: "fall", 3: "sit"}),
        (["jump", "dog"], {0: "jump"}),
    ],
)
def test_cvat_tracks_of_things_are_no_people(saved, labels, expected):
    tracks = [track(label, f'id="{number}"', 20 + number) for number, label in enumerate(labels)]
    found = people(read(saved(cvat(*tracks)), actions={"fall down", "sit"}))
    assert {row[4]: row[3] for row in found} == expected


def test_classes_and_attributes_can_be_corrected(saved):
    path = saved(cvat(track("dog", gender="herding", pose="sit")))
    with pytest.raises(BadInput, match=r"only such as 'dog'.*--class dog=people"):
        read(path)
    corrected = read(path, class_={"dog": "people"}, attribute={"gender": "action", "pose": ""})
    assert actions_in(corrected) == ["herding"]
    assert actions_in(read(path, class_={"dog": "action"})) == ["dog", "sit"]
    with pytest.raises(BadInput, match="Choose from: people, action, nothing"):
        read(path, class_={"dog": "pet"})


def test_cvat_tracks_without_ids_are_numbered_after_the_others(saved):
    content = cvat(track(number=""), track(number='id="4"', left=30), track(number="", left=40))
    assert [row[4] for row in people(read(saved(content)))] == [5, 4, 6]


@pytest.mark.parametrize(
    "content",
    [
        "frame,track_id,x1,y1,x2,y2\n11,5,20,10,100,50",
        "frame,id,x,y,w,h\n11,5,20,10,80,40",
        "Frame;ID;cx;cy;Width;Height\n11;5;60,0;30,0;80;40",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n11,5,20,10,80,40,1,3.5,7,0",
        "frame,id,a,b,c,d\n11,5,20,10,80,40",
        "frame_idx,tracker_id,xmin,ymin,xmax,ymax\n11,5,0.1,0.1,0.5,0.5",
        "time,frame,id,width,height,xmin,ymin,xmax,ymax\n1700000000,11,5,200,100,20,10,100,50",
        ",x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index\n"
        "0,20,10,100,50,0,0.9,5,person,11\n1,30,10,100,50,2,0.9,6,car,11",
        "frame,id,label,x1,y1,x2,y2\n11,5,person,20,10,100,50\n11,6,pallet,30,10,100,50",
        "11,5,20,10,80,40,0.9,0,-1\n11,6,30,10,80,40,0.9,1,-1",  # COCO's 1 is a bicycle
        "11 5 20 10 80 40 0.9 0 -1 -1 \n11 6 30 10 80 40 0.9 2 -1 -1 ",
        "11,5,20,10,80,40,0.9,\u22121,\u22121,\u22121",
        "11,5,20,10,80,40,0.9,行人\n11,6,30,10,80,40,0.9,汽车",
        "11,5,20,10,80,40,0.9,1,1\n11,6,30,10,80,40,0.9,3,1",
    ],
)
def test_a_trackers_header_and_classes_decide_what_is_read(saved, content):
    assert people(read(saved(content, "hall.txt"))) == [("hall", 1000, BOX, None, 5)]


def test_actions_by_name_or_id_and_people_by_name_are_read_under_a_header(saved):
    named = read(saved("video,time,x1,y1,x2,y2,action,person\nhall,1,0.1,0.1,0.5,0.5,wave,anna"), shape=None)
    numbered = read(saved("video,frame,x1,y1,x2,y2,action_id\nhall,11,20,10,100,50,12"))
    assert people(named) == [("hall", 1000, BOX, "wave", 0)]
    assert (numbered.rows["action_id"].to_list(), numbered.label_names) == ([12], {})


def test_frames_count_from_zero_if_there_is_one_or_the_user_says_so(saved):
    from_zero = read(saved("0,5,20,10,80,40,1,1,1\n10,5,20,10,80,40,1,1,1"))
    told = read(saved("10,5,20,10,80,40,1,1,1"), setting={"first-frame": "0"})
    assert (from_zero.rows["time_ms"].to_list(), told.rows["time_ms"].to_list()) == ([0, 1000], [1000])
    assert from_zero.notes == ("Took its frames to count from 0.",)


def test_columns_can_be_corrected_by_number_or_heading(saved):
    corners = read(saved("11,5,20,10,100,50,1,1,1", "hall.txt"), column={"5": "x2", "6": "y2"})
    assert people(corners) == [("hall", 1000, BOX, None, 5)]

    path = saved("nr,id,x1,y1,x2,y2,who\n11,0,20,10,100,50,5", "hall.csv")
    with pytest.raises(BadInput, match=r"no column that seems to be the frame.*--column nr=frame"):
        read(path)
    assert people(read(path, column={"nr": "frame", "who": "person-id"})) == people(corners)


def test_a_frame_id_in_avas_layout_could_be_either_so_the_user_says_which(saved):
    path = saved("video_name,frame_id,x1,y1,x2,y2,action_id\nhall,11,0.1,0.1,0.5,0.5,12")
    with pytest.raises(BadInput, match="'frame_id' may count frames, or seconds"):
        read(path)
    times = [read(path, column={"frame_id": role}).rows["time_ms"][0] for role in ("second", "frame")]
    assert times == [11_000, 1000]


def test_boxes_drawn_on_a_larger_copy_are_read_once_its_size_is_given(saved):
    path = saved("11,5,200,100,800,400,1,1,1")
    with pytest.raises(BadInput, match="--setting picture-size="):
        read(path)
    assert people(read(path, setting={"picture-size": "2000x1000"}))[0][2] == BOX


def test_cvat_follows_the_times_of_a_movies_frames(saved):
    uneven = MovieShape(200, 100, 2, times_ms=np.array([0, 100, 200, 300, 1500, 2500]))
    boxes = '<box frame="0" xtl="0" ytl="10" xbr="100" ybr="50"/>'
    boxes += '<box frame="5" outside="1" xtl="50" ytl="10" xbr="100" ybr="50"/>'
    found = people(read(saved(cvat(f'<track label="person">{boxes}</track>')), uneven))
    assert [(row[1], row[2][0]) for row in found] == [(0, 0), (1000, 0.15), (2000, 0.2)]


@pytest.mark.parametrize(
    ("fps", "drawn", "empty", "seconds"),
    [
        (30, [60, 90, 120], [], [2, 3, 4]),
        (25, [0, 30], [], [0, 1]),
        (25, [50, 75], [], [2, 3]),
        (25, [26, 51], [], [1, 2]),
        (25, [61, 121], [], [2, 4]),
        (60, [61, 121], [31, 91], [2, 4]),
        (60, [61, 121], [], [1, 2]),
        (29.97, [901, 961], [], [30, 32]),
    ],
)
def test_vias_stills_keep_their_times(saved, fps, drawn, empty, seconds):
    project = json.loads(via(*((f"hall_{number:06}.jpg", {}) for number in drawn + empty)))
    project["metadata"] = dict(list(project["metadata"].items())[: len(drawn)])
    found = read(saved(json.dumps(project)), MovieShape(200, 100, fps))
    assert found.rows["time_ms"].to_list() == [second * 1000 for second in seconds]


def test_stills_cut_once_a_second_are_placed_when_the_user_says_so(saved):
    path = saved(via(("hall_000001.jpg", {}), ("hall_000002.jpg", {})))
    assert read(path, setting={"stills-a-second": "1"}).rows["time_ms"].to_list() == [0, 1000]


def test_vias_attributes_are_judged_as_cvats_are(saved):
    project = json.loads(via((1, {"3": "0", "4": "1", "5": "0"})))
    for key, name, options in (("3", "smoking", "yes no"), ("4", "eat", "yes no"), ("5", "Gender", "f m")):
        project["attribute"][key] = {"aname": name, "options": dict(enumerate(options.split()))}
    assert actions_in(read(saved(json.dumps(project)))) == ["smoking"]


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize("form", [list, np.array])
def test_dense_proposals_are_scored_boxes_that_need_no_movie(saved, protocol, form):
    path = saved(pickle.dumps({"my hall,0902": form([[*BOX, 0.75]]), "yard,0903": form([])}, protocol))
    found = read(path, shape=None)
    assert (people(found), found.rows["score"][0]) == ([("my hall", 902_000, BOX, None, None)], 0.75)


def workbook():
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (workbook(), "an Excel"),
        ('{"images": [{"file_name": "a.jpg"}], "annotations": []}', "COCO JSON"),
        ('[{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]', "COCO JSON"),
        ("<annotation><filename>a.jpg</filename></annotation>", "Pascal VOC"),
        ('{"_via_img_metadata": {}}', "VIA 2"),
        ("0 0.5 0.5 0.2 0.4\n", "YOLO"),
        (b"\0\0\0\x20ftypisom", "a video"),
        (pickle.dumps({"hall,1": [[20, 10, 100, 50, 1]]}), "in pixels"),
        (pickle.dumps({"hall,1": [[0.1, 0.2]]}), "rows of x1"),
        ("frame,label,x1,y1,x2,y2\n", "holds no boxes."),
        ("frame,x1,y1,x2,y2\n1,100,10,20,50", "ends before it starts"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_format_or_the_cause(saved, content, cause):
    with pytest.raises(BadInput, match=re.escape(cause)):
        read(saved(content))
