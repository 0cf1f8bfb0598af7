"""ELAN's .eaf files: tiers of annotations, timed by slots or by the annotations that they refer to."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from core.names import first_few
from formats.meanings import NOTHING, Kind, Meanings, how_to_correct
from formats.safe_xml import line_of, top_elements
from formats.spans import Observation, Span, Spans, Term
from formats.text import bad_line, shown, standard_text
from formats.video_ids import VIDEO_SUFFIX, without_folders

UNITS_MS = {"milliseconds": 1, "PAL-frames": 40, "NTSC-frames": 1001 / 30}
# What a tier is taken for: its values are labels, its name is the label, or its name is who does them.
VALUES, NAME, INDIVIDUAL = "labels", "one-label", "individual"
FEW_VALUES, MOST_VALUES, LONGEST_VALUE = 20, 200, 100


@dataclass
class Tier:
    name: str
    parent: str
    participant: str
    annotator: str
    kind: str
    annotations: list[Element]
    # Those with a time: value, start and end.
    timed: list[tuple[str, float, float]] = field(default_factory=list)
    values: set[str] = field(default_factory=set)
    vocabulary: str = ""
    use: str = VALUES


def read_elan(path: Path, meanings: Meanings) -> Spans:
    parts: dict[str, list[Element]] = defaultdict(list)
    for element in top_elements(path):
        parts[element.tag].append(element)
    header = next(iter(parts["HEADER"]), Element("HEADER"))
    unit = UNITS_MS.get(header.get("TIME_UNITS", ""), 1)
    slots = {
        slot.get("TIME_SLOT_ID", ""): _number(path, slot, "TIME_VALUE") * unit
        for order in parts["TIME_ORDER"]
        for slot in order
        if "TIME_VALUE" in slot.attrib
    }
    kinds = {
        k.get("LINGUISTIC_TYPE_ID"): k.get("CONTROLLED_VOCABULARY_REF", "") for k in parts["LINGUISTIC_TYPE"]
    }
    tiers = _parents_first([_tier(element) for element in parts["TIER"]])
    times: dict[str, tuple[float, float]] = {}
    for tier in tiers:
        tier.vocabulary = kinds.get(tier.kind, "")
        _time(tier, slots, times)
    spans = Spans([])
    if untimed := sum(len(tier.annotations) - len(tier.timed) for tier in tiers):
        spans.notes.append(f"Left out {untimed:,} of the annotations, which have no time.")
    tiers = _chosen(path, tiers, meanings, spans.notes)
    video, origin = _media(path, header)
    entries = {cv.get("CV_ID", ""): _entries(cv) for cv in parts["CONTROLLED_VOCABULARY"]}

    by_rater: dict[str, list[Span]] = defaultdict(list)
    for tier in tiers:
        alike = [other for other in tiers if other.participant == tier.participant and _share(tier, other)]
        is_rated = any(_two_raters(tier, other) for other in alike)
        # "hold" on the tiers of the left and of the right hand are two labels.
        is_prefixed = any(not _two_raters(tier, other) for other in alike)
        prefix = f"{tier.name}: " if is_prefixed else ""
        is_shared = is_rated or tier.use == INDIVIDUAL or bool(tier.participant)
        group = tier.name if is_prefixed else tier.vocabulary or ("" if is_shared else tier.name)
        listed = entries.get(tier.vocabulary, {}) if tier.use != NAME else {}
        for value, definition in listed.items():
            spans.terms.setdefault(prefix + value, Term(group, definition=definition))
            spans.declared.append(prefix + value)
        for value, start, end in tier.timed:
            label = tier.name if tier.use == NAME or not value else prefix + value
            spans.terms.setdefault(label, Term("" if tier.use == NAME else group))
            first, last = (max(round(time + origin), 0) for time in (start, end))
            by_rater[tier.annotator if is_rated else ""].append(Span(tier.participant, label, first, last))
    common = by_rater.pop("", [])
    spans.observations = [
        Observation(video, rater, common + own, names_rater=True) for rater, own in by_rater.items()
    ] or [Observation(video, path.name, common)] * bool(common)
    return spans


def _text(text: str | None) -> str:
    return " ".join(standard_text(text or "").split())


def _number(path: Path, element: Element, name: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,12}", text := element.get(name, "0").strip()):
        raise bad_line(path, line_of(element), f"{name} should be a whole number, not {shown(text)}.")
    return int(text)


def _tier(element: Element) -> Tier:
    names = ("TIER_ID", "PARENT_REF", "PARTICIPANT", "ANNOTATOR")
    name, parent, participant, annotator = (_text(element.get(name)) for name in names)
    annotations = element.findall("ANNOTATION/*")
    return Tier(name, parent, participant, annotator, element.get("LINGUISTIC_TYPE_REF", ""), annotations)


def _parents_first(tiers: list[Tier]) -> list[Tier]:
    names, children = {tier.name for tier in tiers}, defaultdict(list)
    for tier in tiers:
        children[tier.parent if tier.parent in names else None].append(tier)
    ordered = children.pop(None, [])
    for tier in ordered:
        ordered += children.pop(tier.name, [])
    return ordered + [tier for rest in children.values() for tier in rest]


def _time(tier: Tier, slots: dict[str, float], times: dict[str, tuple[float, float]]) -> None:
    """As ELAN draws them: slots without a value, and the parts of one annotation, are spread evenly."""
    ends = {a: (a.get("TIME_SLOT_REF1", ""), a.get("TIME_SLOT_REF2", "")) for a in tier.annotations}
    following = dict(ends.values())
    for start in [slot for slot in following if slot in slots]:
        chain = [start]
        while (chain[-1] not in slots or not chain[1:]) and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain[2:] and chain[-1] in slots:
            slots.update(zip(chain, _evenly(slots[start], slots[chain[-1]], len(chain) - 1), strict=True))
    siblings: dict[str, dict[str, Element]] = defaultdict(dict)
    for annotation, (start, end) in ends.items():
        if start in slots and end in slots and slots[start] <= slots[end]:
            times[annotation.get("ANNOTATION_ID", "")] = slots[start], slots[end]
        elif (parent := annotation.get("ANNOTATION_REF", "")) in times:
            siblings[parent][annotation.get("PREVIOUS_ANNOTATION", "")] = annotation
    for parent, after in siblings.items():
        order = [""]
        while order[-1] in after:
            order.append(after.pop(order[-1]).get("ANNOTATION_ID", ""))
        if order[1:]:
            times.update(zip(order[1:], pairwise(_evenly(*times[parent], len(order) - 1)), strict=True))
    for annotation in tier.annotations:
        if found := times.get(annotation.get("ANNOTATION_ID", "")):
            tier.timed.append((_text(annotation.findtext("ANNOTATION_VALUE")), *found))
    tier.values = {value for value, _, _ in tier.timed if value}


def _evenly(start: float, end: float, parts: int) -> list[float]:
    return [start + (end - start) * part / parts for part in range(parts + 1)]


def _share(one: Tier, other: Tier) -> bool:
    """Whether two tiers draw on the same labels."""
    same_list = bool(one.vocabulary) and one.vocabulary == other.vocabulary
    is_pair = one is not other and NAME not in (one.use, other.use)
    return is_pair and (same_list or not one.values.isdisjoint(other.values))


def _two_raters(one: Tier, other: Tier) -> bool:
    return bool(one.annotator and other.annotator) and one.annotator != other.annotator


def _chosen(path: Path, tiers: list[Tier], meanings: Meanings, notes: list[str]) -> list[Tier]:
    """The tiers that hold labels, each with its use and its individual."""
    filled, prose = [tier for tier in tiers if tier.timed], []
    for tier in filled:
        count, longest = len(tier.values), max(map(len, tier.values), default=0)
        rarely_repeats = count > MOST_VALUES or count > max(FEW_VALUES, len(tier.timed) / 2)
        is_prose = not tier.vocabulary and (rarely_repeats or longest > LONGEST_VALUE)
        tier.use = NOTHING if is_prose else VALUES if count else NAME
    # Tiers called Mother and Child, say, with the same labels and no participant to tell them apart.
    tops = [tier for tier in filled if tier.use == VALUES and not tier.parent and not tier.participant]
    people = [one for one in tops if any(_share(one, o) and not _two_raters(one, o) for o in tops)]
    for tier in people:
        tier.use = INDIVIDUAL
    participants: dict[str, str] = {}
    for tier in tiers:
        if tier.timed:
            options, example = [VALUES, NAME, INDIVIDUAL, NOTHING], tier.timed[0][0]
            meaning = meanings.take(path, Kind.TIER, tier.name, tier.use, options, example)
            if meaning.taken == tier.use == NOTHING:
                prose.append(tier.name)
            tier.use = meaning.taken
        own = tier.name if tier.use == INDIVIDUAL else tier.participant
        tier.participant = participants[tier.name] = own or participants.get(tier.parent, "")
    if prose:
        notes.append(
            f"Left out the tiers of free text: {first_few([shown(name) for name in prose], 8)}. "
            f"To keep one, say so {how_to_correct(Kind.TIER, prose[0], VALUES)}."
        )
    return [tier for tier in filled if tier.use != NOTHING]


def _media(path: Path, header: Element) -> tuple[str, int]:
    """The first video, and the time in it at which the annotations' clock starts."""
    linked = header.findall("MEDIA_DESCRIPTOR")
    if not linked:
        return without_folders(header.get("MEDIA_FILE", "")) or path.stem, 0
    names = {
        m: without_folders(unquote(m.get("MEDIA_URL") or m.get("RELATIVE_MEDIA_URL", ""))) for m in linked
    }
    media = next((media for media in linked if VIDEO_SUFFIX.search(names[media])), linked[0])
    name = names[media] if VIDEO_SUFFIX.search(names[media]) else Path(names[media]).stem
    return name or path.stem, _number(path, media, "TIME_ORIGIN")


def _entries(vocabulary: Element) -> dict[str, str]:
    """Values and their descriptions, in the first language."""
    found = [*vocabulary.findall("CV_ENTRY"), *vocabulary.findall("CV_ENTRY_ML/CVE_VALUE[1]")]
    return {_text(entry.text): _text(entry.get("DESCRIPTION")) for entry in found if _text(entry.text)}
