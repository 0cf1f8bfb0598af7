"""Drawn people on a drawn street, whose places and identities are known exactly."""

import cv2
import numpy as np

from linking.linker import View

WIDTH, HEIGHT = 480, 270
BODY = 30, 80
RED, BLUE, GREEN, GREY = (200, 40, 40), (40, 60, 200), (40, 170, 60), (90, 90, 90)


def cloth(colour, size=BODY, seed=0):
    grain = np.random.default_rng(seed).normal(1, 0.25, (size[1] // 4, size[0] // 4, 1))
    return cv2.resize((grain * colour).clip(0, 255).astype(np.uint8), size)


STREET = cloth((170, 165, 150), (3 * WIDTH, HEIGHT), seed=1)


def draw(people, pan=0):
    """`people` is (image, left, top) in pixels along the street. Gives the picture and their boxes."""
    picture, boxes = STREET.copy(), []
    for image, left, top in people:
        left, top, (height, width, _) = round(left), round(top), image.shape
        picture[top : top + height, left : left + width] = image
        boxes.append([left - pan, top, left - pan + width, top + height])
    return picture[:, pan : pan + WIDTH], np.reshape(boxes, (-1, 4)) / (WIDTH, HEIGHT, WIDTH, HEIGHT)


def film(scene, seconds=1):
    """What the linker takes, for a function from a time in seconds to a picture and its boxes."""
    shots = [scene(step / 10) for step in range(10 * seconds + 1)]
    return (
        View(*shots[0]),
        View(*shots[-1]),
        [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture, _ in shots],
    )
