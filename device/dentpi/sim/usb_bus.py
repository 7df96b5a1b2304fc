"""A pyusb back end whose devices are emulated spectrometers, so that pyusb and seabreeze run unchanged."""

import errno
import sys
import uuid
from array import array
from types import ModuleType, SimpleNamespace
from typing import Any

import usb.backend
import usb.core

from dentpi.sim.hr4000 import FRAME_REST, FRAME_START, REPLIES, EmulatedHR4000

OCEAN_OPTICS = 0x2457
ENDPOINTS = (0x01, FRAME_REST, FRAME_START, REPLIES)
BULK = 2


class _Descriptor(SimpleNamespace):
    """pyusb copies every field of a descriptor; those that seabreeze ignores are zero."""

    def __getattr__(self, name: str) -> int:
        return 0


class EmulatedBus(usb.backend.IBackend):  # type: ignore[misc]
    """A device, and its handle, are the unit with the address it had when it was listed."""

    def __init__(self, *units: EmulatedHR4000) -> None:
        self.units = list(units)
        self.name = f"dentpi_{uuid.uuid4().hex}"
        module = ModuleType(f"usb.backend.{self.name}")  # seabreeze finds a back end by importing it
        module.__dict__["get_backend"] = lambda: self
        sys.modules[module.__name__] = module

    def enumerate_devices(self) -> list[tuple[EmulatedHR4000, int]]:
        return [(unit, unit.address) for unit in self.units if unit.plugged]

    def get_device_descriptor(self, device: tuple[EmulatedHR4000, int]) -> _Descriptor:
        unit, address = device
        return _Descriptor(
            idVendor=OCEAN_OPTICS, idProduct=unit.product_id, bNumConfigurations=1, address=address
        )

    def get_configuration_descriptor(self, device: Any, configuration: int) -> _Descriptor:
        return _Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, device: Any, interface: int, alternate: int, _: int) -> _Descriptor:
        if interface or alternate:
            raise IndexError("one interface, with one setting")
        return _Descriptor(bNumEndpoints=len(ENDPOINTS))

    def get_endpoint_descriptor(self, device: Any, index: int, *_: int) -> _Descriptor:
        return _Descriptor(bEndpointAddress=ENDPOINTS[index], bmAttributes=BULK, wMaxPacketSize=512)

    def open_device(self, device: Any) -> Any:
        _present(device)
        return device

    def set_configuration(self, handle: Any, value: int) -> None:
        if _present(handle).claimed_elsewhere:
            raise usb.core.USBError("Resource busy", errno=errno.EBUSY)

    def get_configuration(self, handle: Any) -> int:
        return 1

    def _nothing(self, *_: Any) -> None:
        pass

    close_device = claim_interface = release_interface = is_kernel_driver_active = clear_halt = _nothing

    def reset_device(self, handle: Any) -> None:
        _present(handle).reset()

    def bulk_write(self, handle: Any, endpoint: int, interface: int, data: "array[int]", timeout: int) -> int:
        _present(handle).obey(data.tobytes())
        return len(data)

    def bulk_read(
        self, handle: Any, endpoint: int, interface: int, buffer: "array[int]", timeout: int
    ) -> int:
        answers = _present(handle).unread[endpoint]
        if not answers:
            raise usb.core.USBTimeoutError("Operation timed out", errno=errno.ETIMEDOUT)
        answer = answers.popleft()
        memoryview(buffer)[: len(answer)] = answer
        return len(answer)


def _present(handle: tuple[EmulatedHR4000, int]) -> EmulatedHR4000:
    unit, address = handle
    if not unit.plugged or unit.address != address:
        raise usb.core.USBError("No such device", errno=errno.ENODEV)
    return unit
