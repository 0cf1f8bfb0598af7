"""Generated movies whose classes differ only in motion.

Each keyframe has a shot of its own, with a new backdrop and new actors. Their looks, sizes and places on the
keyframe are drawn without regard to their classes, which are the ways that they slide.
"""

from pathlib import Path
from time import process_time
from typing import Any

import cv2
import numpy as np

from tests.support.videos import make_video
from training.actions.detections import frame_map
from training.actions.epochs import train_on
from training.actions.footage import Example, FileSource, Footage
from training.actions.recipe import ActionClass, Recipe, Spec
from training.actions.weights import build_model
from training.runs.settings import completed

WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
WIDTH, HEIGHT = 160, 128
FRAME_MS, FRAMES_PER_SHOT = 40, 10
SHOT_MS = FRAME_MS * FRAMES_PER_SHOT
REDUCED = {"input_height": 64, "input_width": 80, "trunk": "resnet18", "width": 0.125}
ONE_PASS = {"epochs": 1, "batch_size": 2, "learning_rate": 2e-3, "processes": 1}


def spec_for(recipe: Recipe, exclusive: bool = True, **settings: Any) -> Spec:
    values = completed(recipe.settings, settings)
    recipe.check(values)
    classes = [ActionClass(number, way, "way") for number, way in enumerate(WAYS, 1)]
    return Spec(recipe.name, values, classes, {"way": True} if exclusive else {}, SHOT_MS, SHOT_MS, "person")


def generated(folder: Path, seed: int, keyframes: int) -> Footage:
    """Most keyframes have two actors. Every tenth has one, and every twentieth nobody."""
    random, pictures, examples = np.random.default_rng(seed), [], []
    for index in range(keyframes):
        count = {9: 1, 19: 0}.get(index % 20, 2)
        sizes = random.integers((44, 68), (64, 100), (count, 2))
        halves = random.permutation(2)[:count, None] * (WIDTH // 2, 0)
        corners = halves + random.integers(6, (WIDTH // 2 - 6, HEIGHT - 6) - sizes)
        ways = random.integers(len(WAYS), size=count)
        steps = np.array(list(WAYS.values()))[ways] * random.integers(2, 5, (count, 1))
        pictures += _shot(random, corners, sizes, steps)
        boxes = np.hstack([corners, corners + sizes]) / (WIDTH, HEIGHT, WIDTH, HEIGHT)
        examples.append(
            Example(
                time_ms=index * SHOT_MS + SHOT_MS // 2,
                boxes=boxes.astype(np.float32),
                people=2 * index + np.arange(count),
                scores=np.ones(count, np.float32),
                labels=np.eye(len(WAYS), dtype=bool)[ways],
            )
        )
    path = make_video(
        folder / f"{seed}.mp4",
        keyframes * SHOT_MS / 1000,
        1000 // FRAME_MS,
        (WIDTH, HEIGHT),
        draw=pictures.__getitem__,
        options={"preset": "ultrafast", "crf": "20", "g": str(FRAMES_PER_SHOT)},
    )
    return Footage(path.stem, FileSource(path), 0, keyframes * SHOT_MS, SHOT_MS, examples)


def _shot(
    random: np.random.Generator, corners: np.ndarray, sizes: np.ndarray, steps: np.ndarray
) -> list[np.ndarray]:
    backdrop = texture(random, (WIDTH, HEIGHT), 0, 110)
    looks = [texture(random, size, 90, 256) for size in sizes]
    pictures = [backdrop.copy() for _ in range(FRAMES_PER_SHOT)]
    for time, picture in enumerate(pictures, -(FRAMES_PER_SHOT // 2)):
        for look, (left, top) in zip(looks, corners + time * steps, strict=True):
            shown = look[max(-top, 0) : HEIGHT - top, max(-left, 0) : WIDTH - left]
            picture[max(top, 0) :, max(left, 0) :][: shown.shape[0], : shown.shape[1]] = shown
    return pictures


def texture(random: np.random.Generator, size: Any, darkest: int, lightest: int) -> np.ndarray:
    blots = random.integers(darkest, lightest, (size[1] // 8, size[0] // 8, 3), np.uint8)
    return cv2.resize(blots, tuple(map(int, size)), interpolation=cv2.INTER_CUBIC)


def learn_and_score(
    recipe: Recipe, lessons: Footage, held_out: Footage, seed: int = 0, **settings: Any
) -> dict[str, float | None]:
    model, started = build_model(spec_for(recipe, **REDUCED | ONE_PASS | settings)), process_time()
    train_on(model, [lessons], [], seed)
    return {
        "training_cpu_seconds": process_time() - started,
        "map_own_proposals": frame_map(model, [held_out]) if model.finds_people else None,
        "map_true_boxes": frame_map(model, [held_out], given=True),
    }
