"""The default recipe, on generated movies and tiny random backbones."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest
import torch

from core.errors import BadInput
from tests.support.reading import with_helpers
from tests.support.videos import make_video
from tests.training.backbones import KINDS, tiny_backbone
from training.actions.crew import ALONE
from training.actions.detections import found_in, frame_map
from training.actions.epochs import train_on
from training.actions.footage import Example, FileSource, Footage
from training.actions.frozen import looks, motion, pixels
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import FROZEN
from training.actions.weights import build_model, load_model, to_bytes
from training.runs.settings import completed

SIZE, FPS, SECONDS = (128, 96), 10, 12
BOXES = np.array([[1, 2, 3, 6], [5, 2, 7, 6]], np.float32) / 8
DRIFTS = {"rise": (0, -2), "go left": (-2, 0), "go right": (2, 0)}
CLASSES = [ActionClass(i + 1, name, "pose") for i, name in enumerate(DRIFTS)] + [
    ActionClass(9, "blush", "face")
]


@dataclass(frozen=True)
class Remembering(FileSource):
    kept: dict = field(default_factory=dict)
    decoded: list = field(default_factory=list)

    def frames(self, start_ms, end_ms, short_side):
        self.decoded.append((start_ms, end_ms))
        return super().frames(start_ms, end_ms, short_side)

    def excerpt(self, start_ms, end_ms):
        self.decoded.append((start_ms, end_ms))
        return super().excerpt(start_ms, end_ms)

    def read_cache(self, name):
        return self.kept.get(name, b"")

    def write_cache(self, name, content):
        self.kept[name] = content

    def cached(self, name, make):
        if name not in self.kept:
            self.kept[name] = make()
        return self.kept[name]


def texture(generator, width, height):
    return cv2.resize(generator.integers(0, 160, (height // 4, width // 4), np.uint8), (width, height))


def drifting_movie(path, seed):
    """Two people. The way that each one's texture drifts says their pose, and a red tint that they blush."""
    generator = np.random.default_rng(seed)
    backdrop, cloths = texture(generator, *SIZE), [texture(generator, 32, 48) for _ in BOXES]
    poses = np.array([generator.permutation(np.arange(SECONDS) % 3) for _ in BOXES]).T
    blushes = generator.random((SECONDS, 2)) < 0.5

    def draw(frame):
        second, picture = min(SECONDS - 1, (frame + FPS // 2 - 1) // FPS), np.dstack([backdrop] * 3)
        for person, (x1, y1, x2, y2) in enumerate((BOXES * (SIZE * 2)).astype(int)):
            cloths[person] = np.roll(cloths[person], list(DRIFTS.values())[poses[second, person]], (1, 0))
            picture[y1:y2, x1:x2] = cloths[person][..., None] + np.array([90, 0, 0]) * blushes[second, person]
        return picture

    labels = np.dstack([np.eye(3, dtype=bool)[poses], blushes])
    examples = [
        Example(1000 * second, BOXES, np.arange(2), np.ones(2, np.float32), labels[second])
        for second in range(SECONDS)
    ]
    video = make_video(path, SECONDS, FPS, SIZE, draw=draw)
    return Footage(path.stem, Remembering(video), 0, 1000 * SECONDS, 1000, examples)


def with_only(example, places):
    kept = {name: getattr(example, name)[places] for name in ("boxes", "people", "scores", "labels")}
    return replace(example, **kept)


def new_model(backbone, **settings):
    values = completed(FROZEN.settings, {"backbone": backbone, **settings})
    return build_model(Spec("frozen", values, CLASSES, {"pose": True}, 1000, 3000, "person"))


def trained(backbone, movie, **settings):
    model = new_model(backbone, **settings)
    train_on(model, [movie], [], seed=0)
    return model


def scores_of(model, movie):
    return np.concatenate([found.scores for _, found in found_in(model, movie)])


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return drifting_movie(tmp_path_factory.mktemp("drifting") / "lesson.mp4", seed=1)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return drifting_movie(tmp_path_factory.mktemp("drifting") / "unseen.mp4", seed=2)


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_each_persons_motion_and_appearance_with_any_kind_of_backbone(
    tmp_path, kind, lesson, unseen
):
    model = trained(tiny_backbone(tmp_path, kind), lesson, epochs=1)

    assert frame_map(model, [unseen]) > 0.9  # chance is about 0.45


def test_saved_weights_hold_no_backbone_and_predict_the_same_on_a_new_file(backbone, lesson, unseen):
    model = trained(backbone, lesson)
    unlabelled = [replace(example, labels=None) for example in unseen.examples[:3]]
    new_file = replace(unseen, source=FileSource(unseen.source.path), examples=unlabelled)

    assert not [name for name in model.state_dict() if "backbone" in name or "encoder" in name]
    assert np.array_equal(scores_of(load_model(to_bytes(model)), new_file), scores_of(model, new_file))


def test_it_learns_an_action_that_only_the_other_people_show(backbone, lesson, unseen):
    def shown(movie, company):
        examples = [replace(one, labels=np.c_[one.labels[:, :3], [company] * 2]) for one in movie.examples]
        return replace(movie, examples=[with_only(example, slice(1 + company)) for example in examples])

    model = new_model(backbone, epochs=1)
    train_on(model, [shown(lesson, False), shown(lesson, True)], [], seed=0)

    assert (
        scores_of(model, shown(unseen, False))[:, 3].max() < scores_of(model, shown(unseen, True))[:, 3].min()
    )


def test_training_corrects_what_the_closed_form_start_cannot_fit(backbone, lesson):
    """The label is what the other person does, which only the trained network can see."""
    examples = [replace(one, labels=one.labels[::-1].copy()) for one in lesson.examples]
    swapped, truth = replace(lesson, examples=examples), np.concatenate([one.labels for one in examples])

    def error(**settings):
        return np.abs(scores_of(trained(backbone, swapped, **settings), swapped) - truth).mean()

    assert error(epochs=15, learning_rate=0.5) < error(epochs=1) / 2


def test_retraining_reads_no_video(backbone, lesson):
    trained(backbone, lesson, epochs=1)
    lesson.source.decoded.clear()
    trained(backbone, lesson, epochs=2, learning_rate=0.01)

    assert lesson.source.decoded == []


def test_an_edited_box_costs_only_its_own_looks_and_new_ids_cost_nothing(backbone, lesson):
    model, movie = new_model(backbone), replace(lesson, examples=lesson.examples[:6])
    model.reader(movie)
    edited = [replace(example, people=example.people + 7) for example in movie.examples]
    edited[5] = replace(edited[5], boxes=BOXES + np.float32([[0.01], [0]]))
    movie.source.decoded.clear()
    patched = model.reader(replace(movie, examples=edited))(5, None)["tracklets"]

    assert movie.source.decoded and all(start_ms >= 3500 for start_ms, _ in movie.source.decoded)
    afresh = model.reader(replace(movie, examples=edited, source=FileSource(movie.source.path)))
    assert torch.equal(patched[0, :, -motion.SIZE :], afresh(5, None)["tracklets"][0, :, -motion.SIZE :])


def test_scenes_crops_and_motion_come_from_one_pass(backbone, lesson):
    movie = replace(lesson, source=Remembering(lesson.source.path), examples=lesson.examples[:3])
    with with_helpers(0):
        new_model(backbone).reader(movie)

    assert len(movie.source.decoded) == 1


def test_another_backbone_under_the_same_name_is_noticed(tmp_path, lesson):
    movie = replace(lesson, examples=lesson.examples[:2])
    model = trained(tiny_backbone(tmp_path, seed=1), movie, epochs=1)
    earlier = model.reader(movie)(0, None)["scenes"]
    tiny_backbone(tmp_path, seed=2)

    assert not torch.equal(new_model(str(tmp_path)).reader(movie)(0, None)["scenes"], earlier)
    with pytest.raises(BadInput, match="not the one that this model was trained on"):
        load_model(to_bytes(model)).reader(movie)


def test_a_backbone_that_is_missing_pickled_or_incomplete_is_refused_by_name(tmp_path, lesson):
    with pytest.raises(BadInput, match="nowhere” cannot be used"):
        new_model(str(tmp_path / "nowhere")).reader(lesson)

    folder = tiny_backbone(tmp_path, seed=3)
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace('"num_hidden_layers": 1', '"num_hidden_layers": 2'))
    with pytest.raises(BadInput, match="no trained weights"):
        new_model(folder).reader(lesson)

    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(BadInput, match="Pickled weights are never read"):
        new_model(folder).reader(lesson)


def test_keyframes_with_nobody_on_them_train_and_predict(backbone, lesson):
    movie = replace(lesson, examples=[lesson.examples[0], with_only(lesson.examples[1], slice(0))])
    model = trained(backbone, movie, epochs=1, batch_size=1)

    assert [found.scores.shape for _, found in found_in(model, movie)] == [(2, 4), (0, 4)]


@pytest.mark.parametrize(
    ("people", "setting", "discounted"), [(1, True, True), (1, False, False), (2, True, False)]
)
def test_bystanders_count_less_only_where_training_had_one_actor(
    backbone, lesson, people, setting, discounted
):
    movie = replace(lesson, examples=[with_only(example, slice(people)) for example in lesson.examples])
    model = trained(backbone, movie, epochs=1, discount_bystanders=setting)
    boxes = np.array([[0.3, 0.1, 0.7, 0.9], [0.85, 0.4, 0.95, 0.6]], np.float32)
    crowd = replace(lesson, examples=[replace(lesson.examples[0], boxes=boxes)])

    assert scores_of(model, crowd)[:, :3].sum(1) == pytest.approx([1, 0 if discounted else 1], abs=0.02)


def motion_in(path, draw):
    example = Example(500, np.array([[0.375, 0.25, 0.625, 0.75]], np.float32), np.arange(1), np.ones(1))
    movie = Footage(
        "movie", FileSource(make_video(path, 1, FPS, (256, 192), draw=draw)), 0, 1000, 1000, [example]
    )
    look = looks.Look(0, (500,), 0, 1000)
    return pixels.described(movie, [], motion.Motion(movie, [look], [look]), ALONE)[0][0]


def test_a_camera_pan_is_not_taken_for_motion_and_a_mirror_image_is_known_for_one(tmp_path):
    scene = np.dstack([texture(np.random.default_rng(0), 256, 192)] * 3)

    def walking(frame):
        picture = scene.copy()
        picture[48:144, 96:136] = np.roll(scene, (frame, 3 * frame), (0, 1))[48:144, 96:136]
        return picture

    pan = motion_in(tmp_path / "pan.mp4", lambda frame: np.roll(scene, 3 * frame, 1))
    walk = motion_in(tmp_path / "walk.mp4", walking)
    mirrored = motion_in(tmp_path / "mirrored.mp4", lambda frame: walking(frame)[:, ::-1])

    flow, speeds = slice(motion.HISTOGRAMS), slice(motion.HISTOGRAMS, -motion.PATH)
    assert np.exp(pan[speeds]).max() < np.exp(walk[speeds]).max() / 5
    assert np.corrcoef(walk[motion.mirror_order()], mirrored[flow])[0, 1] > 0.9
    assert np.corrcoef(walk[flow], mirrored[flow])[0, 1] < 0.5
