"""Enough of libcamera's bindings for the real picamera2 to run. It says nothing about a real sensor."""

import os
import queue
import threading
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from enum import IntEnum
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import cv2
import numpy as np

ROW_ALIGNMENT = 128  # so that rows carry padding, as on a Pi


def enumeration(names):
    return IntEnum("Enumeration", names, start=0)


@dataclass
class Size:
    width: int = 0
    height: int = 0


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int


class Transform:
    def __init__(self, other=None, hflip=False, vflip=False, transpose=False):
        self.__dict__ = (
            dict(vars(other)) if other else {"hflip": hflip, "vflip": vflip, "transpose": transpose}
        )

    def __str__(self):  # picamera2 makes repr call str
        return str(vars(self))


class ColorSpace:
    YcbcrEncoding, Range = enumeration("Null"), enumeration("Full")

    def __init__(self, other):
        name = getattr(other, "primaries", other)
        self.primaries = self.transferFunction = self.ycbcrEncoding = self.range = name

    def __str__(self):
        return self.primaries


for preset in ("Sycc", "Smpte170m", "Rec709", "Raw"):
    setattr(ColorSpace, preset, staticmethod(lambda preset=preset: ColorSpace(preset)))


@dataclass(frozen=True)
class ControlId:
    name: str
    type: None = None


CONTROL_LAG = 5  # frames
FOCUS = ("AfMode", "AfTrigger", "LensPosition")
EXPOSURE = (
    "ExposureTime",
    "AnalogueGain",
    "ColourGains",
    "AwbEnable",
    "FrameDurationLimits",
    "NoiseReductionMode",
)
MODES = {"ExposureTime": "ExposureTimeMode", "AnalogueGain": "AnalogueGainMode"}  # 0 automatic, 1 manual
controls = SimpleNamespace(
    **{name: ControlId(name) for name in (*FOCUS, *EXPOSURE, *MODES.values(), "AfState", "SensorTimestamp")},
    AfModeEnum=enumeration("Manual Auto Continuous"),
    AfTriggerEnum=enumeration("Start Cancel"),
    AfStateEnum=enumeration("Idle Scanning Focused Failed"),
    draft=SimpleNamespace(NoiseReductionModeEnum=enumeration("Off Fast HighQuality Minimal")),
)


@dataclass(eq=False)
class Request:
    Status = enumeration("Pending Complete")
    cookie: int
    status: int = Status.Complete
    buffers: dict = field(default_factory=dict)
    wanted: dict = field(default_factory=dict)
    metadata: dict = field(default_factory=dict)

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def set_control(self, control, value):
        self.wanted[control] = value

    def reuse(self):
        self.wanted = {}


class Stream:
    layout = None


class Buffer:
    def __init__(self, size):
        self.memory, self.metadata = bytearray(size), SimpleNamespace(status=0)


class CameraConfiguration(list):
    Status = enumeration("Valid Adjusted Invalid")
    sensor_config = None
    at = list.__getitem__

    def validate(self):
        for layout in self:
            row = layout.size.width * {"RGB888": 3, "BGR888": 3, "YUV420": 1}.get(layout.pixel_format, 4)
            layout.stride = -(-row // ROW_ALIGNMENT) * ROW_ALIGNMENT
            layout.frame_size = int(layout.stride * layout.size.height * (1.5 if is_yuv(layout) else 1))
            layout.stream.layout = layout
        return self.Status.Valid


def is_yuv(layout):
    return layout.pixel_format == "YUV420"


class Sensor:
    """A camera that looks at `scene`, and delivers no frames while `stalled`."""

    id = "/base/fake/imx708@1a"

    def __init__(self, manager):
        self.manager, self.held = manager, False
        self.scene, self.stalled, self.focus_cycles = np.zeros((600, 800, 3), np.uint8), False, 0
        self.controls = {
            ControlId(name): SimpleNamespace(min=0, max=1e6, default=0) for name in FOCUS + EXPOSURE
        }
        self.properties = {
            ControlId("Model"): "imx708",
            ControlId("ColorFilterArrangement"): 0,
            ControlId("PixelArraySize"): Size(800, 600),
        }

    def acquire(self):
        if self.held:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        self.held = True

    def release(self):
        self.held = False

    def generate_configuration(self, roles):
        formats = SimpleNamespace(pixel_formats=["SRGGB10_CSI2P"], sizes=lambda _: [Size(800, 600)])
        return CameraConfiguration(SimpleNamespace(stream=Stream(), formats=formats) for _ in roles)

    def configure(self, configuration):
        self.orientation = configuration.orientation

    def create_request(self, cookie):
        return Request(cookie)

    def queue_request(self, request):
        self.waiting.put(request)

    def start(self, _):
        self.waiting, self.stopping = queue.SimpleQueue(), threading.Event()
        self.thread = threading.Thread(target=self.stream, daemon=True)
        self.thread.start()

    def stop(self):
        self.stopping.set()
        self.thread.join()

    def stream(self):
        focus, scanning = controls.AfStateEnum.Idle, 0
        automatic = {
            controls.ExposureTime: 1000,
            controls.AnalogueGain: 1.5,
            controls.ColourGains: (2.0, 1.75),
        }
        applied, lagging = dict(automatic), [{}] * CONTROL_LAG
        while not self.stopping.wait(0.01):
            if self.stalled or self.waiting.empty():
                continue
            request, began_ns = self.waiting.get(), time.monotonic_ns()
            lagging.append(dict(request.wanted))
            due = lagging.pop(0)
            applied |= {control: due[control] for control in automatic if control in due}
            released = (ControlId(name) for name, mode in MODES.items() if due.get(ControlId(mode)) == 0)
            applied |= {control: automatic[control] for control in released}
            if due.get(controls.AwbEnable):
                applied[controls.ColourGains] = automatic[controls.ColourGains]
            if controls.AfTrigger in request.wanted:
                self.focus_cycles, scanning = self.focus_cycles + 1, 5
            if scanning:
                scanning -= 1
                focus = controls.AfStateEnum.Scanning if scanning else controls.AfStateEnum.Focused
            for stream, buffer in request.buffers.items():
                self.expose(stream.layout, np.frombuffer(buffer.memory, np.uint8))
            request.metadata = {
                controls.SensorTimestamp: began_ns,
                **applied,
                controls.AfState: focus,
            }
            self.manager.complete(request)

    def expose(self, layout, memory):
        width, height = layout.size.width, layout.size.height
        rgb = cv2.resize(self.scene, (width, height))
        if is_yuv(layout):
            padded = np.pad(rgb, ((0, 0), (0, layout.stride - width), (0, 0)))
            memory[:] = cv2.cvtColor(padded, cv2.COLOR_RGB2YUV_I420).ravel()
        elif layout.pixel_format in ("RGB888", "BGR888"):  # libcamera names the last byte first
            ordered = rgb if layout.pixel_format == "BGR888" else rgb[..., ::-1]
            memory.reshape(height, -1)[:, : 3 * width] = ordered.reshape(height, -1)


class CameraManager:
    def __init__(self):
        self.cameras, self.done = [], queue.SimpleQueue()
        self.event_fd, self.signal_fd = os.pipe()
        os.set_blocking(self.event_fd, False)

    def complete(self, request):
        self.done.put(request)
        os.write(self.signal_fd, b".")

    def get_ready_requests(self):
        try:
            return [self.done.get() for _ in os.read(self.event_fd, 64)]
        except BlockingIOError:
            return []


def modules(manager):
    """What picamera2 imports from the Pi's system, for sys.modules."""
    libcamera = ModuleType("libcamera")
    vars(libcamera).update(
        {
            kind.__name__: kind
            for kind in (Size, Rectangle, Transform, ColorSpace, Request, CameraConfiguration)
        },
        _libcamera=libcamera,
        controls=controls,
        Camera=Sensor,
        CameraManager=type("CameraManager", (), {"singleton": staticmethod(lambda: manager)}),
        PixelFormat=str,
        SensorConfiguration=SimpleNamespace,
        FrameMetadata=SimpleNamespace(Status=enumeration("Success Error")),
        ControlType=enumeration("Rectangle Size"),
        StreamRole=enumeration("Raw StillCapture VideoRecording Viewfinder"),
        Orientation=enumeration(
            [f"Rotate{angle}{mirror}" for angle in (0, 90, 180, 270) for mirror in ("", "Mirror")]
        ),
    )
    unused = ("kms", "prctl", "pidng", "pidng.camdefs", "pidng.core")
    return {"libcamera": libcamera, **{name: MagicMock() for name in unused}}


def heap_allocator():
    """Stands in for picamera2's DMA allocator, which needs a Pi's kernel."""
    from picamera2.allocators.allocator import Allocator

    class HeapAllocator(Allocator):
        def __init__(self):
            super().__init__()
            self.sync = lambda _allocator, buffer, _write: nullcontext(buffer.memory)

        def allocate(self, configuration, _use):
            self.pool = {
                layout.stream: [Buffer(layout.frame_size) for _ in range(layout.buffer_count)]
                for layout in configuration
            }

        def buffers(self, stream):
            return self.pool[stream]

    return HeapAllocator
