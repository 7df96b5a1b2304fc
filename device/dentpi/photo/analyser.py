"""From a photo to numbered teeth, gum grades and white spots."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

from dentpi.errors import InputError
from dentpi.findings.base import Basis, Problem
from dentpi.findings.lesion import LesionFinding
from dentpi.findings.photo import Dentition, GumFinding, Light, PhotoFinding, ToothFinding
from dentpi.gums.cascade import GumCascade
from dentpi.lesions.detection import LesionDetector, light_problem
from dentpi.photo.analysis import PhotoAnalysis
from dentpi.photo.settings import PhotoSettings
from dentpi.teeth import quality
from dentpi.teeth.finder import ToothFinder
from dentpi.teeth.mouth import Box, Mouth, Pixels
from dentpi.teeth.necks import necks
from dentpi.teeth.reading import read_photo

Source = Path | str | bytes | Pixels

_NEEDS_WHITE_LIGHT = Problem(
    code="needs_white_light", advice="Gums are graded in white light: take a photo too."
)
_MODEL_LABELLED = "Gum grades were learnt from model-labelled photos and never checked against clinicians."
_GUM_CONDITIONS = "The gum method was published for adults' incisors, with a mouth opener and flash."
_LESION_CONDITIONS = "White spots were learnt from implanted ones; the method assumes clean, dry teeth."
_SPOILS_WHITE_SPOTS = (
    quality.NO_COLOUR,
    quality.FEW_COLOURS,
    quality.BLUR,
    quality.TOO_DARK,
    quality.TOO_BRIGHT,
    quality.TOO_FAR,
)


class PhotoAnalyser:
    """Holds the models; one instance serves any number of threads."""

    def __init__(self, settings: PhotoSettings | None = None) -> None:
        self._settings = settings = settings or PhotoSettings()
        self.finder = ToothFinder(runtime=settings.runtime, threads=settings.threads)
        self._gums = GumCascade(settings.gum_model, settings.threads)
        self._lesions = LesionDetector(threads=settings.threads)

    def analyse(
        self, source: Source, *, name: str = "", light: Light = "white", dentition: Dentition | None = None
    ) -> PhotoAnalysis:
        """With no `dentition` stated, teeth that look like a child's are treated as such."""
        if light not in get_args(Light) or dentition not in (None, *get_args(Dentition)):
            raise InputError(
                f"light must be one of {get_args(Light)}, and dentition of {get_args(Dentition)}"
            )
        name = name or (str(source) if isinstance(source, Path | str) else "")
        photo = read_photo(source, name or "The photo")
        mouth = self.finder.find(photo)
        nothing = PhotoFinding(
            file=name.encode(errors="replace").decode(),  # a file's name need not be valid text
            light=light,
            size=photo.size,
            usable=False,
            problems=(quality.NO_MOUTH,),
            teeth=(),
            basis={"teeth": self.finder.basis},
        )
        if mouth is None:
            return PhotoAnalysis(nothing, None, None)

        wrong_light = light_problem(mouth, light)
        child = mouth.looks_like_a_child if dentition is None else dentition != "permanent"
        if light == "white":
            judged = quality.judge_quality(mouth, necks(mouth))
            if {quality.TOO_BRIGHT, quality.NO_COLOUR} & set(judged.whole):
                wrong_light = None  # a washed-out photo says nothing of its light
            problems = (wrong_light,) if wrong_light else (quality.CHILD,) * child + judged.whole
        else:
            judged = quality.Quality([], tuple(quality.picture_problems(mouth, necks(mouth), light)), {})
            problems = (wrong_light,) if wrong_light else judged.whole
        if child:
            mouth = replace(mouth, teeth=tuple(replace(tooth, fdi=None) for tooth in mouth.teeth))
        gums = self._grade(
            mouth, judged, _NEEDS_WHITE_LIGHT if light != "white" else next(iter(problems), None)
        )

        spoiler = wrong_light or next((p for p in judged.whole if p in _SPOILS_WHITE_SPOTS), None)
        if spoiler:
            lesion_map, lesions = None, (LesionFinding(problem=spoiler),) * len(mouth.teeth)
        else:
            threshold, scale = self._settings.loss_threshold_percent, self._settings.mm_per_px
            lesion_map, lesions = self._lesions.detect(mouth, light, threshold, scale)

        graded = any(gum.grade for gum in gums)
        measured = any(lesion.area_fraction is not None for lesion in lesions)
        if light == "white":
            local = list(judged.local.values())
        else:
            local = [lesion.problem for lesion in lesions if lesion.problem and not measured]
        found = {
            "usable": graded if light == "white" else measured,
            "problems": problems or tuple(dict.fromkeys(local)),
            "teeth": tuple(
                ToothFinding(fdi=tooth.fdi, box=_in_photo(mouth, tooth.box), gum=gum, lesion=lesion)
                for tooth, gum, lesion in zip(mouth.teeth, gums, lesions, strict=True)
            ),
            "basis": self._basis(graded, measured),
            "caveats": self._gum_caveats() * graded + (_LESION_CONDITIONS,) * measured,
        }
        return PhotoAnalysis(nothing.model_copy(update=found), mouth, lesion_map)

    def _grade(self, mouth: Mouth, judged: quality.Quality, stopper: Problem | None) -> list[GumFinding]:
        gradable = [] if stopper else judged.gradable
        grades = {
            neck.tooth.label: grade for neck, grade in zip(gradable, self._gums.grade(gradable), strict=True)
        }
        return [
            grades.get(tooth.label)
            or GumFinding(problem=stopper or judged.local.get(tooth.label, quality.UNNUMBERED))
            for tooth in mouth.teeth
        ]

    def _basis(self, graded: bool, measured: bool) -> dict[str, Basis]:
        used = (
            ("teeth", self.finder, True),
            ("gums", self._gums, graded),
            ("lesions", self._lesions, measured),
        )
        return {part: model.basis for part, model, decided in used if decided}

    def _gum_caveats(self) -> tuple[str, ...]:
        unchecked = self._gums.basis.evidence == "model-labelled"
        return (_MODEL_LABELLED,) * unchecked + (_GUM_CONDITIONS, *self._gums.caveats)


def analyse_photo(source: Source, light: Light = "white", dentition: Dentition | None = None) -> PhotoFinding:
    """Analyse a path, a file's content or RGB pixels with the shipped models."""
    return _shipped_analyser().analyse(source, light=light, dentition=dentition).finding


@cache
def _shipped_analyser() -> PhotoAnalyser:
    return PhotoAnalyser()


def _in_photo(mouth: Mouth, box: Box) -> Box:
    left, top, right, _ = mouth.photo_box
    scale = (right - left) / mouth.rgb.shape[1]
    xs = [min(round(left + x * scale), mouth.photo_size[0]) for x in box[::2]]
    ys = [min(round(top + y * scale), mouth.photo_size[1]) for y in box[1::2]]
    return xs[0], ys[0], xs[1], ys[1]
