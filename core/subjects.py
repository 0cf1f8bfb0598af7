"""What a project draws boxes around: its noun, and the detector's class that finds it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from core.names import name_key

PERSON, COMPUTER_MOUSE = "person", "computer mouse"

# COCO's 80 classes, which the stock proposers know, by names that leave no doubt.
_COCO = (
    "person, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, bicycle, car, motorcycle, "
    "airplane, bus, train, truck, boat, traffic light, fire hydrant, stop sign, parking meter, bench, "
    "backpack, umbrella, handbag, necktie, suitcase, frisbee, ski, snowboard, sports ball, toy kite, "
    "baseball bat, baseball glove, skateboard, surfboard, tennis racket, bottle, wine glass, cup, fork, "
    "knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, "
    "chair, couch, potted plant, bed, dining table, toilet, television, laptop, computer mouse, remote "
    "control, computer keyboard, cell phone, microwave, oven, toaster, sink, refrigerator, book, clock, "
    "vase, scissors, teddy bear, hair drier, toothbrush"
)
COCO = _COCO.split(", ")
_COCO_TITLES = {
    "mouse": COMPUTER_MOUSE,
    "keyboard": "computer keyboard",
    "remote": "remote control",
    "tv": "television",
    "tie": "necktie",
    "kite": "toy kite",
}
_NO_CLASS = ("N/A", "__background__")

# Other words for a class, and kinds of it that its detector finds.
_KINDS = {
    "person": "human, human being, pedestrian, man, woman, child, adult, boy, girl, baby, infant, toddler, "
    "patient, player, athlete, worker, student, participant, dancer",
    "cow": "calf, bull, ox, heifer, steer, bovine, dairy cow",
    "sheep": "lamb, ewe, ram",
    "horse": "pony, foal, mare, stallion, equine",
    "dog": "puppy, canine",
    "cat": "kitten, feline",
    "bird": "chicken, hen, rooster, duck, goose, pigeon, parrot, crow, gull, songbird",
    "bicycle": "bike",
    "car": "automobile",
    "motorcycle": "motorbike",
    "airplane": "aeroplane, plane, aircraft",
    "truck": "lorry",
    "boat": "ship",
    "necktie": "tie",
    "sports ball": "ball",
    "toy kite": "kite",
    "donut": "doughnut",
    "couch": "sofa",
    "television": "tv",
    "remote control": "remote",
    "computer keyboard": "keyboard",
    "cell phone": "phone, mobile phone, smartphone",
    "refrigerator": "fridge",
    "hair drier": "hair dryer",
}
_CLASS_OF = {kind: name for name, kinds in _KINDS.items() for kind in kinds.split(", ")}

_IRREGULAR = (
    "person:people man:men woman:women child:children mouse:mice dormouse:dormice louse:lice "
    "woodlouse:woodlice goose:geese foot:feet tooth:teeth ox:oxen calf:calves wolf:wolves knife:knives "
    "leaf:leaves hoof:hooves larva:larvae pupa:pupae nucleus:nuclei bacterium:bacteria fungus:fungi "
    "mosquito:mosquitoes tomato:tomatoes potato:potatoes magpie:magpies collie:collies budgie:budgies "
    "goalie:goalies tie:ties necktie:neckties fisherman:fishermen lens:lenses ibis:ibises mantis:mantises "
    "emu:emus gnu:gnus zebu:zebus ski:skis taxi:taxis kiwi:kiwis monarch:monarchs"
)
_PLURALS = dict(pair.split(":") for pair in _IRREGULAR.split())
_SINGULARS = {many: one for one, many in _PLURALS.items()} | {"cattle": "cow", "poultry": "chicken"}
_UNCHANGING = re.compile(
    r"(fish|sheep|deer|craft|moose|bison|buffalo|swine|elk|caribou|salmon|trout|\bcod|\bcarp|shrimp|squid"
    r"|offspring|drosophila|elegans|aedes|anopheles|xenopus|species|scissors|forceps|broccoli)$"
)


@dataclass(frozen=True)
class Noun:
    """As in “one cow”, “2 cows”, “not a cow” and “no cow has a box”."""

    one: str
    many: str
    a: str
    nobody: str


def noun_for(subject: str) -> Noun:
    one = singular(subject)
    article = "an" if re.match(r"[aeio]|u(?!ni|[rst][aeiou])|hour", one) and one != "ewe" else "a"
    return Noun(one, _plural(one), f"{article} {one}", "nobody" if one == PERSON else f"no {one}")


def singular(subject: str) -> str:
    """“The Cows” and “cattle” are “cow”."""
    *first, last = re.sub(r"^(an?|the) ", "", name_key(subject)).split() or [PERSON]
    if last in _SINGULARS:
        last = _SINGULARS[last]
    elif not (last in _PLURALS or _UNCHANGING.search(last) or last.endswith(("ss", "us", "is"))):
        last = re.sub(r"(?<=..)ies$", "y", last)
        last = re.sub(r"(ss|x|ch|sh|[^o]us)es$|(..)s$", r"\1\2", last)
    return " ".join([*first, last])


def _plural(one: str) -> str:
    *first, last = one.split()
    if last in _PLURALS:
        last = _PLURALS[last]
    elif not _UNCHANGING.search(last):
        last = re.sub(r"(?<=[^aeiou])y$", "ie", last) + ("es" if re.search(r"(s|x|z|ch|sh)$", last) else "s")
    return " ".join([*first, last])


def plain_classes(titles: Mapping[int, str]) -> dict[str, int]:
    """A detector's labels by their plain names. Among COCO's classes, “mouse” is the device."""
    labels = {singular(title): label for label, title in titles.items() if title not in _NO_CLASS}
    if {"mouse", "keyboard"} <= labels.keys():
        return {_COCO_TITLES.get(name, name): label for name, label in labels.items()}
    return labels


def class_for(subject: str, classes: Collection[str]) -> str | None:
    """Which of these plain names finds the subject."""
    noun = singular(subject)
    return next((name for name in (noun, _CLASS_OF.get(noun)) if name in classes), None)
