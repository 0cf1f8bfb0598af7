import av
import matplotlib.cbook
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core.boxes import iou_matrix
from detection.proposer import LEAST, SAME_IOU, Proposer, side_for, without_duplicates
from tests.support.tracks import judge, read_sequences


@pytest.fixture(scope="module")
def portrait():
    return np.array(Image.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg")))


def test_a_close_up_gets_one_box_inside_the_picture(detr, portrait):
    [[box]] = detr.propose([portrait])
    assert iou_matrix(box[:4], [0, 0.03, 1, 1]) > 0.85
    assert box.min() >= 0 and box.max() <= 1 and box[4] >= detr.threshold


def test_a_box_follows_its_person_across_a_wide_picture(detr, portrait):
    wide = np.full((600, 1536, 3), 90, np.uint8)
    wide[:, 1024:] = portrait
    [[box]] = detr.propose([wide])
    assert iou_matrix(box[:4], [2 / 3, 0.03, 1, 1]) > 0.8


def test_pictures_without_people_get_no_boxes_whatever_their_shape(detr):
    noise = np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8)
    for still in (noise, np.zeros((2, 2, 3), np.uint8), np.full((3, 2000, 3), 255, np.uint8)):
        assert detr.propose([still])[0].shape == (0, 5)
    assert detr.propose([]) == []


def test_an_empty_room_gets_no_boxes_and_its_visitor_one(detr, test_data):
    with av.open(test_data / "videos" / "one-by-one-person-detection.mp4") as container:
        frames = zip(range(121), container.decode(video=0), strict=False)
        stills = [frame.to_ndarray(format="rgb24") for index, frame in frames if index in (0, 120)]
    assert [len(boxes) for boxes in detr.propose(stills)] == [0, 1]


def test_most_pedestrians_are_found_with_few_boxes_wrong(detr, test_data):
    """Some 80 people, so chance moves each share by 0.03. benchmarks.proposer takes all the keyframes."""
    counts = np.zeros(5)
    for sequence in read_sequences(test_data):
        found = detr.propose(sequence.stills()[::8])
        for boxes, frame in zip(found, sequence.keyframes()[::8], strict=True):
            counts += judge(boxes, sequence.truth(frame))
    right, wrong, flagged, _, people = counts
    assert right / (right + wrong + flagged) >= 0.85
    assert right / people >= 0.85


class SeesHeights:
    """Finds one person in each still, as tall as its first pixel says, and notes where it looked."""

    classes, threshold, resizable = {1: "person"}, 0.9, True

    def __init__(self, device="cpu"):
        self.device, self.looks = torch.device(device), []

    def detect(self, stills, size, floor):
        self.looks.append((len(stills), size[1]))
        return [
            {
                "boxes": torch.tensor([[0.5, 0, 0.51, still[0, 0, 0] / 100]]),
                "scores": torch.tensor([0.95]),
                "labels": torch.tensor([1]),
            }
            for still in stills
        ]


def heights(*percents):
    stills = [np.full((432, 768, 3), percent, np.uint8) for percent in percents]
    for place, still in enumerate(stills, 1):
        still[:, 50 * place : 50 * place + 20] = 255  # or it would not be looked at again
    return stills


def test_a_small_picture_of_a_large_person_is_never_enlarged_far():
    detector = SeesHeights()
    Proposer("", detector, 1).propose([np.full((240, 320, 3), 80, np.uint8)])
    assert [side for _, side in detector.looks] == [LEAST]


def test_resolution_falls_for_large_people_and_rises_at_once_for_small_ones():
    detector = SeesHeights()
    found = Proposer("", detector, 1).propose(heights(80, 80, 12, 12))
    assert [side for _, side in detector.looks] == [416, LEAST, LEAST, 640, 640]
    assert [boxes[0, 3] for boxes in found] == pytest.approx([0.8, 0.8, 0.12, 0.12])


def test_a_doubtful_person_gets_a_second_look_and_keeps_their_side_of_the_picture():
    class SureOnTheRight(SeesHeights):
        def detect(self, stills, size, floor):
            box, score = ([0.7, 0, 1, 1], 0.95) if stills[0][0, -1, 0] else ([0, 0, 0.3, 1], 0.8)
            return [{"boxes": torch.tensor([box]), "scores": torch.tensor([score]), "labels": torch.ones(1)}]

    [still] = heights(100)
    still[:, 40:] = 0
    [[box]] = Proposer("", SureOnTheRight(), 1).propose([still])
    assert box == pytest.approx([0, 0, 0.3, 1, 0.95])


def test_a_sliver_at_the_side_is_dropped_but_not_someone_slim_half_in_view_or_lying_along_the_bottom():
    slivers = [[0, 0.1, 0.05, 0.9], [0.97, 0, 1, 0.4]]
    people = [[0.5, 0.1, 0.55, 0.7], [0.92, 0.5, 1, 1], [0.2, 0.92, 0.7, 1]]

    class SeesAll(SeesHeights):
        def detect(self, stills, size, floor):
            boxes = torch.tensor(slivers + people)
            return [{"boxes": boxes, "scores": torch.ones(5), "labels": torch.ones(5)}]

    [found] = Proposer("", SeesAll(), 1).propose(heights(0))
    assert found[:, :4] == pytest.approx(np.array(people))


def test_a_crowd_is_looked_at_more_closely_than_one_person_of_the_same_size():
    person = [0.1, 0.1, 0.2, 0.6]
    assert [side_for(np.array([person] * count), (720, 1280)) for count in (1, 3, 20)] == [LEAST, 352, 512]


def test_a_gpu_gets_its_stills_in_batches():
    detector = SeesHeights("cuda")
    assert len(Proposer("", detector, 1).propose(heights(*[80] * 7))) == 7
    assert [count for count, _ in detector.looks] == [5, 2]


def test_an_arm_is_no_second_person_but_a_child_in_front_is():
    adult, arm, child = [0.2, 0.1, 0.6, 0.9, 0.999], [0.2, 0.2, 0.3, 0.5, 0.97], [0.3, 0.5, 0.5, 0.9, 0.995]
    assert without_duplicates(np.array([arm, child, adult])).tolist() == [adult, child]


def test_a_head_does_not_displace_its_body():
    body, head = [0.2, 0.1, 0.6, 0.9, 0.93], [0.3, 0.1, 0.4, 0.2, 0.96]
    assert without_duplicates(np.array([head, body])).tolist() == [body]


@given(st.lists(st.lists(st.floats(0, 1, width=16), min_size=5, max_size=5), max_size=12))
def test_kept_boxes_have_area_come_best_first_and_do_not_repeat(rows):
    found = np.reshape(rows, (-1, 5))
    found[:, :4] = np.sort(found[:, :4].reshape(-1, 2, 2), axis=1).reshape(-1, 4)
    kept = without_duplicates(found)
    assert (kept[:, 2:4] > kept[:, :2]).all()
    assert (np.diff(kept[:, 4]) <= 0).all()
    assert (np.triu(iou_matrix(kept[:, :4], kept[:, :4]), 1) <= SAME_IOU).all()
