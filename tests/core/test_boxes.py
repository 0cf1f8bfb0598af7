import numpy as np

from core.boxes import iou_matrix, paired_iou


def test_iou_of_every_pair():
    boxes = [(0, 0, 1, 1), (0, 0, 0.5, 1), (0.5, 0, 1, 1)]
    assert iou_matrix(boxes[:2], boxes).tolist() == [[1, 0.5, 0.5], [0.5, 1, 0]]


def test_no_boxes_and_boxes_without_area_overlap_nothing():
    assert iou_matrix([], [(0, 0, 1, 1)]).shape == (0, 1)
    assert paired_iou(np.zeros((1, 4)), np.zeros((1, 4))).tolist() == [0]
