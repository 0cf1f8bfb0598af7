"""Predicts on a video file, with no database."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from core.errors import BadInput
from detection.proposer import Proposer
from linking import tracker
from linking.linker import Linker
from movies.cutting import CutPlan, stills
from movies.decoding import frames
from movies.probing import probe
from training.actions.footage import FileSource, Footage
from training.actions.model import ActionModel
from training.actions.people import example_of, find_people, least_score, scene_example
from training.prediction.predictor import watch
from training.prediction.writer import Summary, write_prediction

FINDING, RECOGNISING = "Finding and linking boxes", "Recognising actions"


def predict_file(
    video: Path,
    folder: Path,
    model: ActionModel,
    load_proposer: Callable[[], Proposer],
    linker: Linker,
    threshold: float,
    with_video: bool,
    report: Callable[[str, float], None],
) -> Summary:
    source, interval_ms, length_ms = FileSource(video), model.spec.interval_ms, probe(video).duration_ms
    shot_cuts_ms = set()
    if model.finds_people or model.spec.whole_scene:
        examples = []
        for still in stills(video, CutPlan(interval_ms)):
            report("Reading the video", still.time_ms / length_ms if length_ms else 0)
            if not still.damaged:
                scene = scene_example(still.time_ms, model.spec.people)
                examples.append(scene if model.spec.whole_scene else example_of(still.time_ms, [], []))
            shot_cuts_ms |= {still.time_ms} if still.shot_cut else set()
        if not examples:
            raise BadInput("The video is damaged at every keyframe.")
    else:

        def reported(sightings: Iterable[tracker.Sighting]) -> Iterator[tracker.Sighting]:
            report(FINDING, 0)
            for sighting in sightings:
                report(FINDING, sighting.still.time_ms / length_ms if length_ms else 0)
                yield sighting

        proposer = load_proposer()
        sightings = tracker.proposed(video, interval_ms, proposer, least_score(proposer))
        examples = find_people(source, reported(sightings), linker, interval_ms, proposer.threshold)
    # A header's length can be wrong or missing.
    (last_frame,) = deque(frames(video, examples[-1].time_ms), maxlen=1)
    name = video.stem.encode(errors="replace").decode()
    footage = Footage(name, source, 0, last_frame.end_ms, interval_ms, examples)
    moments = watch(model, footage, linker, shot_cuts_ms, threshold, lambda share: report(RECOGNISING, share))
    classes, names = model.spec.classes, model.spec.individuals
    return write_prediction(folder, footage, classes, moments, threshold, with_video, names=names)
