"""Taking an exam's photo. Only the mouth leaves this module."""

from dataclasses import replace

import cv2

from dentpi.export.photo import overlay_png
from dentpi.findings.base import Record
from dentpi.findings.exam import Exam, PhotoResult
from dentpi.hardware.camera import Camera, CameraSettings
from dentpi.hardware.owner import Owner
from dentpi.photo import PhotoAnalyser
from dentpi.station.exams import Measured
from dentpi.station.turn import Turn
from dentpi.teeth.mouth import Pixels


class CameraStatus(Record):
    ready: bool
    busy: bool
    model: str | None
    problem: str | None


class Photos:
    def __init__(self, camera: Owner[Camera], settings: CameraSettings, analyser: PhotoAnalyser) -> None:
        self._camera, self._analyser = camera, analyser
        self._deadline_s = 4 * settings.deadline_s  # a preview ahead of it, focusing, the frame, and slack
        self._turn = Turn("camera")

    @property
    def stuck_s(self) -> float:
        return self._camera.stuck_s

    def status(self) -> CameraStatus:
        device, problem = self._camera.device, self._camera.problem
        return CameraStatus(
            ready=problem is None,
            busy=self._turn.busy,
            model=device.model if device else None,
            problem=problem,
        )

    def preview_jpeg(self) -> bytes:
        return _encode(self._camera.call(lambda camera: camera.preview(), self._deadline_s), ".jpg")

    def take(self, exam: Exam) -> Measured:
        with self._turn.taken():
            model, frame = self._camera.call(
                lambda camera: (camera.model, camera.capture()), self._deadline_s
            )
            analysis = self._analyser.analyse(frame.rgb, name="camera", dentition=exam.dentition)
            if exam.simulated:  # a caveat is printed on the overlay, which may travel alone
                caveats = ("Taken by a simulated camera", *analysis.finding.caveats)
                analysis = replace(analysis, finding=analysis.finding.model_copy(update={"caveats": caveats}))
            mouth = analysis.mouth
            result = PhotoResult(
                camera=model,
                exposure=frame.exposure,
                mouth_box=mouth.photo_box if mouth else None,
                finding=analysis.finding,
            )
            if mouth is None:
                return Measured(result, {})
            # Lossless, because gum grades rest on colour; made from pixels, so it holds no metadata.
            return Measured(
                result, {"mouth.png": _encode(mouth.rgb, ".png"), "overlay.png": overlay_png(analysis)}
            )


def _encode(rgb: Pixels, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
