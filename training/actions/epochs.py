"""Trains a model from start to finish: its epochs, the choice among them, and the checkpoints on the way."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import torch

from training.actions.detections import frame_map
from training.actions.footage import Footage
from training.actions.loop import Keyframes, Loop
from training.actions.model import ActionModel, Reader
from training.actions.parallel import keyframes_of, others_helping
from training.actions.recipes import RECIPES
from training.actions.weights import Checkpoint, Progress, Tensors

CHECKPOINT_SECONDS = 60
LOSS_POINTS, TUNING_POINTS = 200, 40
# A few tuning movies give a noisy score, so a later epoch wins unless it is worse by more than this.
TUNING_NOISE = 0.01


class Watcher:
    """Is told how training goes. This one does nothing about it."""

    def prepared(self, share: float) -> None: ...

    def stepped(self, progress: Progress, share: float) -> None: ...

    def say(self, line: str) -> None: ...

    def keep(self, checkpoint: Checkpoint) -> None: ...


def train_on(
    model: ActionModel,
    lessons: Sequence[Footage],
    tuning: Sequence[Footage],
    seed: int,
    resumed: Checkpoint | None = None,
    watcher: Watcher | None = None,
) -> None:
    """Leaves the model with the weights of the epoch that did best on `tuning`, or else of the last."""
    if resumed and resumed.progress.finished:
        model.load_state_dict(resumed.weights)
        return
    watcher = watcher or Watcher()
    names = [[movie.name for movie in part] for part in (lessons, tuning)]
    if resumed and resumed.progress.movies != names:
        watcher.say("The training movies have changed since the checkpoint, so it starts again.")
        resumed = None
    everything, readers, done = [*lessons, *tuning], [], 0
    total = sum(len(movie.examples) for movie in everything)
    watcher.prepared(0)
    for movie, reader in zip(everything, model.readers(everything), strict=True):
        readers.append(reader)
        done += len(movie.examples)
        watcher.prepared(done / total)
    refits = bool(tuning) and RECIPES[model.spec.recipe].refits
    training = _Training(model, seed, watcher, passes=2 if refits else 1)

    state = resumed
    if not (state and state.progress.refitting):
        keyframes = keyframes_of(lessons, readers[: len(lessons)])
        state = state or training.beginning(keyframes, Progress(movies=names))
        training.run(lessons, keyframes, state, tuning, readers[len(lessons) :])
    if refits:
        keyframes = keyframes_of(everything, readers)
        if not state.progress.refitting:
            watcher.say(f"Training again for {state.progress.best_epoch} epochs, with the tuning movies too.")
            state = training.beginning(keyframes, replace(state.progress, refitting=True, step=0))
        training.run(everything, keyframes, state)
    model.load_state_dict(state.best_weights or state.weights)
    watcher.keep(Checkpoint(replace(state.progress, finished=True), model.state_dict()))


@dataclass
class _Training:
    model: ActionModel
    seed: int
    watcher: Watcher
    passes: int

    def beginning(self, keyframes: Keyframes, progress: Progress) -> Checkpoint:
        torch.manual_seed(self.seed)
        self.model.load_state_dict(type(self.model)(self.model.spec).state_dict())
        self.model.begin(keyframes)
        return Checkpoint(progress, self.model.state_dict())

    def run(
        self,
        movies: Sequence[Footage],
        keyframes: Keyframes,
        state: Checkpoint,
        tuning: Sequence[Footage] = (),
        readers: Sequence[Reader] = (),
    ) -> None:
        progress, epochs = state.progress, self.model.spec.settings["epochs"]
        loop = Loop(self.model, keyframes, self.seed, state)
        per_point = math.ceil(loop.last_step / LOSS_POINTS)
        per_score = math.ceil(epochs / TUNING_POINTS) * loop.steps_per_epoch
        losses, kept_at = [], time.monotonic()
        with others_helping(self.model, movies, self.seed, state):
            self.watcher.stepped(progress, self._share(progress, loop))
            state.weights = self.model.state_dict()  # the live tensors, from here on
            for loss in loop.steps():
                progress.step += 1
                losses.append(loss)
                epoch, is_last = progress.step / loop.steps_per_epoch, progress.step == loop.last_step
                if not progress.refitting and (is_last or progress.step % per_point == 0):
                    progress.loss.append((round(epoch, 3), round(fmean(losses), 5)))
                    losses = []
                if tuning and (is_last or progress.step % per_score == 0):
                    self._judge(state, round(epoch), frame_map(self.model, tuning, readers=readers))
                self.watcher.stepped(progress, self._share(progress, loop))
                if time.monotonic() - kept_at >= CHECKPOINT_SECONDS:
                    state.optimiser = loop.optimiser.state_dict()["state"]
                    self.watcher.keep(state)
                    kept_at = time.monotonic()

    def _share(self, progress: Progress, loop: Loop) -> float:
        return (progress.refitting + progress.step / loop.last_step) / self.passes

    def _judge(self, state: Checkpoint, epoch: int, score: float) -> None:
        progress = state.progress
        progress.tuning_map.append((epoch, round(score, 4)))
        if score >= max(value for _, value in progress.tuning_map) - TUNING_NOISE:
            progress.best_epoch, state.best_weights = epoch, _copied(state.weights)
        self.watcher.say(f"Epoch {epoch}: loss {progress.loss[-1][1]:.4f}, tuning mAP {score:.3f}")


def _copied(tensors: Tensors) -> Tensors:
    return {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
