"""Train one light's network on prepared tiles. Needs only torch and OpenCV; uses a GPU if there is one."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from lesion_net.model import LesionNet
from lesion_net.samples import STORED_PX, samples

_BATCHES_AT_ONCE = 16


def stored_planes(
    colour: np.ndarray, marks: np.ndarray, is_fluorescence: bool, as_fluorescence: bool
) -> np.ndarray:
    rgb = cv2.imdecode(colour, cv2.IMREAD_COLOR)
    tooth, opacity, covered = cv2.split(cv2.imdecode(marks, cv2.IMREAD_COLOR))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
    peaks = cv2.morphologyEx(rgb[..., 2], cv2.MORPH_TOPHAT, disc)
    hidden = ((peaks > 30) & (opacity == 0)) | (rgb.min(axis=2) > 250)
    if is_fluorescence:
        redness = cv2.blur(np.log((rgb[..., 0] + 10.0) / (rgb[..., 1] + 10.0)), (3, 3))
        hidden |= redness > np.quantile(redness[tooth > 127], 0.25) + 0.17
    hidden = np.maximum(cv2.dilate(hidden * np.uint8(255), np.ones((3, 3))), covered)
    if as_fluorescence and not is_fluorescence:
        # With its shine removed, a photo stands in for the fluorescence of a tooth's front.
        matt = cv2.GaussianBlur(cv2.morphologyEx(rgb, cv2.MORPH_OPEN, disc), (0, 0), 1.2)
        rgb, hidden = matt, covered
    inside_px = cv2.distanceTransform((tooth > 127).view(np.uint8), cv2.DIST_L2, 5) * 7 / 8
    planes = [*cv2.split(rgb), tooth, np.minimum(8 * inside_px, 255).astype(np.uint8), hidden, opacity]
    return np.stack(planes).reshape(-1, STORED_PX, STORED_PX)


def load(path: Path, light: str) -> tuple[torch.Tensor, torch.Tensor]:
    """The tiles, and how often to draw each."""
    packed = dict(np.load(path))
    files = np.split(packed["bytes"], packed["ends"][:-1])
    chosen = np.flatnonzero(packed[f"{light}_weight"])
    planes = [
        stored_planes(*files[2 * index : 2 * index + 2], packed["fluorescence"][index], light != "white")
        for index in chosen
    ]
    return torch.tensor(np.stack(planes)), torch.tensor(packed[f"{light}_weight"][chosen])


def loss_of(logits: torch.Tensor, targets: torch.Tensor, tooth: torch.Tensor) -> torch.Tensor:
    errors = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none") * tooth
    found, truth = logits[:, :1].sigmoid() * tooth, targets[:, :1] * tooth
    dice = (2 * (found * truth).sum((1, 2, 3)) + 20) / ((found + truth).sum((1, 2, 3)) + 20)
    has_lesion = truth.sum((1, 2, 3)) > 20
    return 4 * errors[:, 0].mean() + errors[:, 1].mean() + ((1 - dice) * has_lesion).mean()


def train(tiles: Path, light: str, seconds: float, start: Path | None) -> LesionNet:
    on_gpu = torch.cuda.is_available()
    torch.set_default_device("cuda" if on_gpu else "cpu")
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.manual_seed(0)
    batch = 512 if on_gpu else 16
    stored, weights = load(tiles, light)
    net = LesionNet().to(memory_format=torch.channels_last)
    if start:
        net.load_state_dict(torch.load(start, map_location="cpu"))
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    began, steps, reported = time.monotonic(), 0, 0.0
    while (done := (time.monotonic() - began) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = (6e-3 if on_gpu else 3e-3) * min(0.05 + 30 * done, 1 - done)
        drawn = torch.multinomial(weights, batch * _BATCHES_AT_ONCE, replacement=True)
        inputs, targets = samples(stored[drawn], light != "white")
        for some, wanted in zip(inputs.split(batch), targets.split(batch), strict=True):
            with torch.autocast("cuda", torch.bfloat16, enabled=on_gpu):
                logits = net(some)
            loss = loss_of(logits.float(), wanted, some[:, None, ..., 3] / 255)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            steps += 1
        if done > reported:
            reported += 0.1
            print(f"{light}: {steps} steps of {batch}, loss {loss.item():.3f}", flush=True)
    return net.cpu()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("light", choices=["white", "fluorescence"])
    parser.add_argument("tiles", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, default=150)
    parser.add_argument("--start", type=Path, help="weights to carry on from")
    arguments = parser.parse_args()
    trained = train(arguments.tiles, arguments.light, arguments.seconds, arguments.start)
    torch.save(trained.state_dict(), arguments.out)
