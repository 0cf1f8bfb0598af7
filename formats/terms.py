"""Tells people from things, and actions from other attributes, by the words that files use for them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import polars as pl

from core.errors import BadInput
from core.names import name_key
from core.subjects import PERSON, class_for, noun_for, singular
from formats.annotations import Annotations
from formats.layout import NUMBER
from formats.meanings import NOTHING, Kind, Meanings, how_to_correct
from formats.text import plain_name, shown

PEOPLE, ACTION, PERSON_ID = "people", "action", "person-id"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PERSON_WORDS = _set(
    "person persons people human humans pedestrian pedestrians ped actor subject individual man woman child "
    "adult player worker patient student teacher personne persona pessoa persoon mensch "
    "baby infant toddler kid boy girl mother father parent caregiver nurse doctor surgeon clinician staff "
    "participant customer visitor driver passenger cyclist athlete referee goalkeeper "
    "человек 人 行人 人物 사람"
)
# COCO's and MOT's classes, and what else is often boxed beside people. Spelled as `plain_name` does.
THINGS = _set(
    "airplane animal apple backpack bag ball banana baseballbat baseballglove bear bed bench bicycle bike "
    "bird boat book bottle bowl box broccoli bus cake car carrot cat cellphone chair clock couch cow crowd "
    "cup diningtable distractor dog donut dontcare door elephant face firehydrant fork frisbee giraffe "
    "hairdrier hand handbag head helmet horse hotdog ignore keyboard kite knife laptop microwave motorbike "
    "motorcycle mouse nonmotorizedvehicle object occluder occluderfull occluderontheground orange oven "
    "parkingmeter pizza pottedplant reflection refrigerator remote sandwich scissors sheep sign sink "
    "skateboard skis snowboard spoon sportsball stopsign suitcase surfboard table teddybear tennisracket tie "
    "toaster toilet toothbrush trafficlight trafficsign train truck tv umbrella van vase vehicle wineglass "
    "zebra building ceiling railing"
)
ACTION_WORDS = _set("action actions activity activities behaviour behavior behaviours behaviors")
ACTION_NAMES = ACTION_WORDS | {"label", "class"}
ACTION_ID_NAMES = ACTION_WORDS | {f"{word}id" for word in ACTION_WORDS}
ID_NAMES = _set("id personid trackid identity")
# An attribute with one of these in its name says who or how a person is, or how well they were drawn.
PROPERTY_WORDS = _set(
    "id ids uuid identity name gender sex age race ethnicity height size color colour clothes clothing team "
    "role truncated truncation occluded occlusion difficult visible visibility blur blurred blurry crowd "
    "iscrowd ignore ignored outside keyframe generated interpolated score confidence quality orientation "
    "direction view viewpoint comment comments note notes remark remarks description "
    "性别 年龄 遮挡 geschlecht sexe sexo"
)
PROPERTY_VALUES = _set("male female man woman adult child red green blue yellow black white")
YES = _set("yes true y 1 on ja oui si sí sim да 是 はい")
NO = _set("no false n 0 off nein nee non não нет 否 いいえ")
NO_ANSWER = _set("undefined none na nan unknown null default unsure notsure uncertain unclear maybe") | {""}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", name)).casefold())


def is_person(name: str) -> bool:
    """Also person_1 and Player 2."""
    words = words_of(name)
    return bool(words) and PERSON_WORDS.issuperset(words)


def is_subject(name: str, subject: str) -> bool:
    """For cows, also Cattle, cow_1 and calf. For hens, also bird."""
    if means_people(subject) and is_person(name):
        return True
    noun = " ".join(words_of(name))
    return bool(noun and (class_for(noun, [singular(subject)]) or class_for(subject, [singular(noun)])))


def means_people(subject: str) -> bool:
    return is_person(subject) or bool(class_for(subject, [PERSON]))


def is_thing(name: str) -> bool:
    return "".join(words_of(name)) in THINGS


def class_meaning(
    path: Path, meanings: Meanings, name: str, classes: Collection[str], actions: Collection[str]
) -> str:
    """PEOPLE for the project's subjects, ACTION for those who do what the class is named, or NOTHING.

    `classes` are all that the file has, and `actions` the project's, as `name_key` gives them.
    """
    words = words_of(name)
    has_subject = any(is_subject(each, meanings.subject) for each in classes)
    if is_subject(name, meanings.subject) or not name:
        default = PEOPLE
    elif is_person(name):  # tools call any track a person, but beside cows it is the farmer
        default = NOTHING if has_subject else PEOPLE
    elif name_key(name) in actions:
        default = ACTION
    elif is_thing(name):
        default = NOTHING
    else:
        # Beside a class for people, a word that we do not know is more often a thing than an action.
        is_deed = any(word.endswith("ing") for word in words) or any(
            words_of(action)[:1] == words for action in actions
        )
        default = ACTION if is_deed or not (has_subject or any(map(is_person, classes))) else NOTHING
    return meanings.take(path, Kind.CLASS, name, default, (PEOPLE, ACTION, NOTHING)).taken


def of_people(
    path: Path, rows: pl.DataFrame, uses: dict[str, str], subject: str = PERSON
) -> tuple[pl.DataFrame, list[str]]:
    """The rows whose `class` is people or an action, which then joins their `label`s; and a note."""
    things = [name for name, use in uses.items() if use == NOTHING]
    people = rows.filter(~pl.col("class").is_in(things).fill_null(False)) if things else rows
    many = noun_for(subject).many
    if things and people.is_empty():
        raise BadInput(
            f"{path.name} has no class that seems to be {many}, only such as {shown(things[0])}. "
            f"If that is who you study, say so {how_to_correct(Kind.CLASS, things[0], PEOPLE)}."
        )
    if actions := [name for name, use in uses.items() if use == ACTION]:
        is_action = pl.col("class").is_in(actions).fill_null(False)
        named = people.filter(is_action).with_columns(label="class")
        if named.height > people.filter(is_action, pl.col("label").is_null()).height:
            named = named.unique([name for name in named.columns if name != "line"], maintain_order=True)
        people = pl.concat([named, people.filter(~is_action | pl.col("label").is_not_null())])
    examples = ", ".join(map(shown, things[:3])) + (" and others" if things[3:] else "")
    return people, [f"Left out the classes that are not {many}: {examples}."] if things else []


def holds_actions(name: str, values: Sequence[str], is_typed: bool, actions: Collection[str]) -> bool:
    """Of an attribute. `values` are its options, or a sample of them if it `is_typed` in freely.

    `actions` are the project's, as `name_key` gives them.
    """
    words, answers = set(words_of(name)), {plain_name(value) for value in values} - NO_ANSWER
    may_count = is_typed or plain_name(name) in ACTION_ID_NAMES
    if answers and answers <= YES | NO and not (may_count and answers & {"0", "1"}):
        return name_key(name) in actions or not words & PROPERTY_WORDS
    if answers and all(NUMBER.fullmatch(answer) for answer in answers):
        return plain_name(name) in ACTION_ID_NAMES
    if words & ACTION_WORDS or plain_name(name) in ACTION_NAMES:
        if words & PROPERTY_WORDS - {"name", "id"}:  # action_notes
            return False
        return not answers or not all(is_person(value) or is_thing(value) for value in answers)
    return not (is_typed or is_person(name) or words & PROPERTY_WORDS or answers & PROPERTY_VALUES)


def action_of(attribute: str, value: str) -> str | None:
    """A yes is the action that the attribute is named after. Any other answer names its own."""
    plain = plain_name(value)
    if plain.isdigit() and plain_name(attribute) in ACTION_ID_NAMES:
        return None if value.strip().startswith("-") else value.strip()
    if plain in YES:
        return attribute.strip()
    return None if plain in NO | NO_ANSWER or is_person(value) else value.strip()


def with_action_ids(annotations: Annotations) -> Annotations:
    """Where every action's name is a number, those are their ids."""
    if not all(re.fullmatch(r"[0-9]{1,18}", name) for name in annotations.label_names.values()):
        return annotations
    ids = {own: int(name) for own, name in annotations.label_names.items()}
    action = pl.col("action_id").replace_strict(ids, default=None, return_dtype=pl.Int64)
    return replace(annotations, rows=annotations.rows.with_columns(action), label_names={})


def is_denial(action: str) -> bool:
    """Such as not-looking, or no action."""
    return words_of(action)[:1] in (["not"], ["no"], ["non"])
