"""A recipe that trains in a moment, on movies in which a person's colour says what they do."""

import numpy as np

from consensus.models import Truth
from movies.new_movie import Placement
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK, cut_movie, place_people
from tests.support.videos import make_video
from training.actions.recipe import Recipe, Work, loop_settings

COLOURS = {(SIT,): (220, 30, 30), (STAND,): (30, 220, 30), (WALK, TALK): (30, 30, 220)}
SIZE = (96, 64)


RECIPE = Recipe(
    "colours",
    "Colours",
    "Reads the colour in the middle of the box.",
    "tests.training.colour_model.ColourModel",
    loop_settings(epochs=10, batch_size=4, learning_rate=0.3),
    lambda values: Work(once=1, each_epoch=1000),
)


def doing(time_ms, person):
    return list(COLOURS)[(time_ms // 1000 + person) % len(COLOURS)]


def coloured_video(path, seconds=6, shade=0):
    def draw(frame):
        picture = np.full((*SIZE[::-1], 3), shade, np.uint8)
        for person, box in enumerate((LEFT, RIGHT)):
            x1, y1, x2, y2 = (np.array(box) * (SIZE * 2)).astype(int)
            picture[y1:y2, x1:x2] = COLOURS[doing(frame * 500, person)]
        return picture

    return make_video(path, seconds, 2, SIZE, draw=draw)


def coloured_movie(project, folder, split, labelled=True, seconds=6):
    number = project.movies.count()
    video = coloured_video(folder / f"movie{number}.mp4", seconds, shade=5 * number)
    movie = place_people(cut_movie(project, video, Placement(split=split)), (LEFT, RIGHT))
    if labelled:
        labels = {label.number: label for label in project.labels.all()}
        Truth.objects.bulk_create(
            Truth(box=box, label=labels[number], source="import")
            for box in movie.boxes.all()
            for number in doing(box.time_ms, box.person)
        )
        movie.rounds.all().delete()
    return movie
