"""The ways in which scripts and labs word their tables, attributes and stills."""

import pytest

from core.errors import BadInput
from formats.label_lists import read_vocabulary
from tests.formats.samples import people, via
from tests.formats.test_import_kinds import BOX, actions_in, cvat, read, track


@pytest.mark.parametrize(
    "content",
    [
        "frame,id,bbox_xmin,bbox_ymin,bbox_xmax,bbox_ymax\n11,5,20,10,100,50",
        "Frame,ID,Left (px),Top (px),Right (px),Bottom (px)\n11,5,20,10,100,50",
        "frame,id,bbox_cx,bbox_cy,bbox_w,bbox_h\n11,5,60,30,80,40",
        "frame,id,x_mid,y_mid,w,h\n11,5,60,30,80,40",
        "frame,id,x0,y0,x1,y1\n11,5,20,10,100,50",
        "# frame id x1 y1 x2 y2 conf\n11 5 20 10 100 50 0.9",
        "1.1e+01 5.0e+00 2.0e+01 1.0e+01 8.0e+01 4.0e+01 9.0e-01",
        "frame,timestamp,id,x1,y1,x2,y2\n11,1.0,5,.1,.1,.5,.5\n12,1.1,5,.1,.1,.5,.5",
        "frame,id,name,x1,y1,x2,y2\n11,5,person,20,10,100,50\n11,6,car,30,10,100,50",
        "frame,id,name,x1,y1,x2,y2\n11,5,anna,20,10,100,50",
        "frame,id,class,name,x1,y1,x2,y2\n11,5,1,player,20,10,100,50\n11,6,0,ball,30,10,100,50",
        "frame,id,cls_id,x1,y1,x2,y2\n11,5,0,20,10,100,50\n11,6,2,30,10,100,50",
        "11 5 20 10 80 40 0 0 -1\n11 6 30 10 80 40 0 2 -1",
        "11,5,20,10,80,40,0.9",
    ],
)
def test_a_scripts_table_gives_the_one_person_in_it(saved, content):
    assert people(read(saved(content, "hall.csv"))) == [("hall", 1000, BOX, None, 5)]


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ("11,5,20,10,80,40,1,0,0.9\n21,5,30,10,80,40,1,0,0.1", [0.9, 0.1]),
        ("11,5,20,10,80,40,1,1,0.9\n11,6,30,10,80,40,1,1,0.1", [0.9, 0.1]),
        ("11,5,20,10,80,40,1,1,0.9\n21,5,30,10,80,40,1,1,0.1", [None, None]),
        ("11,5,20,10,80,40,1,1,1.0\n11,6,30,10,80,40,1,1,0.1", [None, None]),
        ("frame,x1,y1,x2,y2,det_conf\n11,20,10,100,50,0.1", [0.1]),
    ],
)
def test_a_trackers_score_is_told_from_mots_visibility(saved, content, scores):
    assert read(saved(content, "hall.txt")).rows["score"].to_list() == scores


def test_a_column_of_video_files_keeps_movies_apart(saved):
    path = saved("source,frame,x1,y1,x2,y2\nhall.mp4,11,20,10,100,50\nyard.mp4,11,20,10,100,50")
    assert [row[0] for row in people(read(path))] == ["hall.mp4", "yard.mp4"]


def test_what_someone_acts_on_is_no_class(saved):
    rows = "11,20,10,100,50,hug,person\n21,20,10,100,50,hold,cup"
    assert actions_in(read(saved(f"frame,x1,y1,x2,y2,action,object\n{rows}"))) == ["hold", "hug"]


def test_boxes_whose_id_is_none_are_not_one_person(saved):
    path = saved("frame,track_id,x1,y1,x2,y2\n11,None,20,10,100,50\n21,None,20,10,100,50")
    assert [row[4] for row in people(read(path))] == [None, None]


def with_attribute(name, options, value):
    lines = options.replace(",", "\n")
    return cvat(track(**{name: value}), declared=[f"<name>{name}</name><values>{lines}</values>"])


@pytest.mark.parametrize(
    ("name", "options", "value", "expected"),
    [
        ("smoking", "yes,no,unsure", "unsure", []),
        ("rauchen", "ja,nein", "nein", []),
        ("fumer", "oui,non", "oui", ["fumer"]),
        ("take notes", "false", "true", ["take notes"]),
        ("subject", "anna,ben", "anna", []),
        ("hat", "red,blue", "red", []),
        ("action_quality", "good,bad", "good", []),
    ],
)
def test_answers_that_name_no_action_make_none(saved, name, options, value, expected):
    assert actions_in(read(saved(with_attribute(name, options, value)), actions={"take notes"})) == expected


@pytest.mark.parametrize("options", ["0,1", "1,12,17"])
def test_numbers_under_the_name_action_are_actions_ids(saved, options):
    found = read(saved(with_attribute("action_id", options, "1")))
    assert (found.rows["action_id"].to_list(), found.label_names) == ([1], {})


def test_people_named_by_their_work_are_kept(saved):
    content = cvat(track("patient"), track("nurse", 'id="1"', 30), track("building", 'id="2"', 40))
    assert [row[3:] for row in people(read(saved(content)))] == [(None, 0), (None, 1)]


@pytest.mark.parametrize("still", ["frame30.jpg", "Frame_30.jpg", "hall_frame_000030.jpg", "hall_30.jpg"])
def test_the_word_frame_in_a_stills_name_is_not_its_movie(saved, still):
    assert people(read(saved(via((still, {})), "hall.json")))[0][:2] == ("hall", 1000)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (via((1, {})).replace("[2, 20, 10, 80, 40]", "[]"), "only time segments"),
        ('[{"name": "person", "confidence": 0.9, "box": {"x1": 20}}]', "Ultralytics"),
        ("name,class,confidence,box\nperson,0,0.9,\"{'x1': 20, 'y1': 10}\"", "Ultralytics"),
        ('{"walk": null}', "nor actions’ names"),
    ],
)
def test_a_refusal_says_what_the_file_is(saved, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(saved(content))


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("1 - walk\n2 - sit", {1: "walk", 2: "sit"}),
        ("walk 0\nsit 1", {0: "walk", 1: "sit"}),
        ("level 1\nlevel 2", {1: "level 1", 2: "level 2"}),
        ("1 walk\n3 sit", {1: "walk", 3: "sit"}),
        ("'walk',\n'sit'", {1: "walk", 2: "sit"}),
        (",0\n0,walk\n1,sit", {0: "walk", 1: "sit"}),
        ("| name | group |\n|---|---|\n| walk | pose |", {1: "walk"}),
    ],
)
def test_a_lists_numbers_and_marks_are_not_part_of_its_names(saved, content, labels):
    assert {label.id: label.name for label in read_vocabulary(saved(content))} == labels


def test_yolos_settings_do_not_become_actions(saved):
    with pytest.raises(BadInput, match="YOLO's data file"):
        read_vocabulary(saved("path: ../data\nnames:\n  0: walk"))
