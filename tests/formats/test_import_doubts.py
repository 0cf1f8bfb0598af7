"""Files that could be read in two ways: what decides between them, and when the user is asked."""

import pytest

from core.errors import BadInput
from tests.formats.samples import people, via
from tests.formats.test_import_kinds import BOX, read


@pytest.mark.parametrize(
    ("content", "box"),
    [
        ("frame,x,y,w,h\n11,60,70,80,60", (0.1, 0.4, 0.5, 1)),  # as a corner, half is below the picture
        ("frame,x,y,w,h\n11,0.3,0.7,0.4,0.6", (0.1, 0.4, 0.5, 1)),
        ("frame,x,y,w,h\n11,0,10,80,40", (0, 0.1, 0.4, 0.5)),
        ("frame,left,top,w,h\n11,60,30,80,40", (0.3, 0.3, 0.7, 0.7)),
        ("frame,id,x,y,w,h,conf,class,visibility\n11,5,60,30,80,40,1,1,1", (0.3, 0.3, 0.7, 0.7)),
        ("frame,id,x,y,w,h,conf,wx,wy,wz\n11,5,60,30,80,40,1,-1,-1,-1", (0.3, 0.3, 0.7, 0.7)),
    ],
)
def test_the_pictures_edges_or_mots_layout_tell_a_corner_from_a_centre(saved, content, box):
    assert people(read(saved(content)))[0][2] == box


@pytest.mark.parametrize("headings", ["x,y,w,h", "bbox_x,bbox_y,bbox_w,bbox_h", "X (px),Y (px),Width,Height"])
def test_the_user_says_what_x_and_y_are_where_both_readings_fit(saved, headings):
    path = saved(f"frame,id,{headings},conf,cls\n11,5,60,30,80,40,0.9,0")
    with pytest.raises(BadInput, match="--setting x-y=corner or =centre"):
        read(path)
    boxes = [people(read(path, setting={"x-y": choice}))[0][2] for choice in ("centre", "corner")]
    assert boxes == [BOX, (0.3, 0.3, 0.7, 0.7)]
    columns = dict(zip(headings.split(","), ("centre-x", "centre-y"), strict=False))
    assert people(read(path, column=columns))[0][2] == BOX


def test_the_user_is_asked_where_neither_reading_fits_and_may_overrule_the_edges(saved):
    with pytest.raises(BadInput, match="x-y=corner"):
        read(saved("frame,x,y,w,h\n11,10,70,80,60"))
    path = saved("frame,x,y,w,h\n11,60,70,80,60")
    assert people(read(path, setting={"x-y": "corner"}))[0][2] == (0.3, 0.7, 0.7, 1)


@pytest.mark.parametrize(
    "content",
    [
        "frame,x1,y1,x2,y2,confidence\n11,20,10,100,50,87.5\n11,30,10,100,50,25",
        "hall,1,0.1,0.1,0.5,0.5,,87.5\nhall,1,0.2,0.1,0.5,0.5,,25",
    ],
)
def test_scores_in_percent_become_fractions(saved, content):
    assert read(saved(content)).rows["score"].to_list() == [0.875, 0.25]


@pytest.mark.parametrize("header", ["", "frame,id,left,top,w,h,conf,x,y,z\n"])
@pytest.mark.parametrize("scores", [[2.5, -0.25], [0.75, -0.25], [3.5, 0.25], [125, 12.5]])
def test_the_user_is_asked_about_scores_on_a_detectors_own_scale(saved, header, scores):
    rows = [f"11,-1,{20 + place},10,80,40,{score},-1,-1,-1" for place, score in enumerate(scores)]
    path = saved(header + "\n".join(rows), "det.txt")
    with pytest.raises(BadInput, match=f"from {scores[1]} to {scores[0]}.*scores=percent or =unscaled"):
        read(path)
    assert read(path, setting={"scores": "unscaled"}).rows["score"].to_list() == scores


def test_mots_scores_are_percent_only_if_the_user_says_so(saved):
    path = saved("11,-1,20,10,80,40,75,-1,-1,-1", "det.txt")
    with pytest.raises(BadInput, match="scores=percent"):
        read(path)
    assert read(path, setting={"scores": "percent"}).rows["score"].to_list() == [0.75]


def stills(**numbers):
    return via(*((f"{movie}_{number:06}.jpg", {}) for movie, own in numbers.items() for number in own))


@pytest.mark.parametrize(
    ("hall", "yard", "seconds"),
    [
        ([0, 30], [1, 31], [0, 1, 0, 1]),
        ([60, 90], [31, 61], [2, 3, 1, 2]),
        ([0, 10], [11, 21], [0, 1, 1, 2]),
        ([0, 1], [10, 12], [0, 1]),
        ([1, 2], [10], [0]),  # every frame was cut, so a round number shows nothing
    ],
)
def test_each_movies_stills_count_from_their_own_first_number(saved, hall, yard, seconds):
    found = read(saved(stills(hall=hall, yard=yard)))
    assert found.rows["time_ms"].to_list() == [second * 1000 for second in seconds]


def test_the_user_is_asked_whether_a_movie_lacks_its_still_zero_or_counts_from_one(saved):
    path, rate = saved(stills(hall=[0, 1], yard=[1, 2])), {"stills-a-second": "1"}
    with pytest.raises(BadInput, match="--setting 'first-frame of yard=0' or =1"):
        read(path, setting=rate)
    for told, times in (({"first-frame of yard": "1"}, [0, 1000]), ({"first-frame": "0"}, [1000, 2000])):
        assert read(path, setting=rate | told).rows["time_ms"].to_list() == [0, 1000, *times]


@pytest.mark.parametrize("none", ["None", "NaN", "nan", "<NA>", "null", ""])
@pytest.mark.parametrize("untracked", [1, 120])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("frame,track_id,x1,y1,x2,y2\n", "11,{},20,10,100,50\n"),
        ("", "11,{},20,10,80,40,0.9\n"),
        ("", "hall,1,0.1,0.1,0.5,0.5,12,{}\n"),
    ],
)
def test_an_untracked_box_among_numbered_ones_has_no_id(saved, none, untracked, header, row):
    other = row.replace(",20,", ",30,").replace(",0.1,0.1,", ",0.2,0.1,")
    found = read(saved(header + other.format(none) * untracked + row.format("5.0"), "hall.csv"))
    assert found.rows["person_id"].to_list() == [None, 5]


def test_a_word_among_numbered_ids_is_still_refused(saved):
    with pytest.raises(BadInput, match="line 3: person-id should be a number, not 'five'"):
        read(saved("frame,id,x1,y1,x2,y2\n11,5,20,10,100,50\n11,five,20,10,100,50"))


@pytest.mark.parametrize(
    "content",
    [
        "0,hall,1,0.1,0.1,0.5,0.5,12,5\n1,hall,2,0.1,0.1,0.5,0.5,12,5",
        ",0,1,2,3,4,5,6,7\n0,hall,1,0.1,0.1,0.5,0.5,12,5\n0,hall,2,0.1,0.1,0.5,0.5,12,5",
        "0,11,5,20,10,80,40,1,-1,-1,-1\n1,21,5,20,10,80,40,1,-1,-1,-1",
        "3.0,11,5,20,10,80,40,0.9,0\n7.0,21,5,20,10,80,40,0.9,0",
        "0,11,5,20,10,80,40,0.9\n1,21,5,20,10,80,40,0.9",
        ",0,1,2,3,4,5,6,7,8\n0,11,5,20,10,80,40,1,1,1\n1,21,5,20,10,80,40,1,1,1",
        "0,5,20,10,0,0,0.9\n10,5,20,10,80,40,0.9\n20,5,20,10,80,40,0.9",  # frames, and no index
    ],
)
def test_the_index_that_pandas_writes_is_passed_over(saved, content):
    assert people(read(saved(content, "hall.txt"))) == [("hall", time, BOX, None, 5) for time in (1000, 2000)]


def test_the_user_is_asked_where_the_first_column_could_be_an_index_or_the_frame(saved):
    path = saved("0,11,5,20,10,80,40,1,1,1\n1,21,5,20,10,80,40,1,1,1", "hall.csv")
    with pytest.raises(BadInput, match="--setting first-column=index or =frame"):
        read(path)
    assert people(read(path, setting={"first-column": "index"}))[0] == ("hall", 1000, BOX, None, 5)
