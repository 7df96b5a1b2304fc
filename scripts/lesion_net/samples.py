"""Training samples: real teeth, altered, with made-up lesions and things that only look like them."""

import torch
from torch import Tensor
from torch.nn import functional

from lesion_net.fields import SIDE, Fields, blurred, soft

STORED_PX, STORED_TOOTH_PX = 80, 64
_TOOTH_PX = 56
_GAMMA = 2.2


def samples(stored: Tensor, fluorescence: bool) -> tuple[Tensor, Tensor]:
    """Tiles and their targets. `stored` holds sRGB, tooth, depth inside it, hidden enamel, real opacity."""
    fields = Fields(len(stored))
    rgb, tooth, inside_px, hidden, real = _placed(stored.float(), fields).split([3, 1, 1, 1, 1], 1)
    tooth, hidden, real = tooth / 255, hidden / 255, real / 255
    light = _relit((rgb / 255) ** _GAMMA, tooth, fields, fluorescence)
    profile = _lesion_profile(inside_px / 8, fields) * tooth
    light, lesion = (_with_loss if fluorescence else _with_opacity)(light, profile, tooth, fields)
    for distraction in (_with_plaque, _with_glare, _with_appliance):
        light, covered = distraction(light, tooth, fields, fluorescence)
        hidden = torch.maximum(hidden, covered)
    lesion = torch.maximum(lesion, real) * (1 - hidden)
    planes = torch.cat([_photographed(light, fields, fluorescence), tooth, lesion, hidden], 1)
    # The side of the gum is sometimes mistaken, most of all where teeth are seen from the tongue.
    planes = torch.where(fields.chance(0.5 if fluorescence else 0.05), planes.flip(2), planes)
    return (255 * planes[:, :4]).round().permute(0, 2, 3, 1), planes[:, 4:]


def _placed(stored: Tensor, fields: Fields) -> Tensor:
    x, y = fields.turned(fields.uniform(-1.5, 1.5), fields.uniform(-1.5, 1.5), 0.15)
    x = (x * fields.uniform(0.94, 1.08) + fields.noise(4)) * torch.where(fields.chance(0.5), -1, 1)
    y = y * fields.uniform(0.94, 1.08) + fields.noise(4)
    grid = torch.stack([x[:, 0], y[:, 0]], -1) * (2 * STORED_TOOTH_PX / _TOOTH_PX / STORED_PX)
    return functional.grid_sample(stored, grid, padding_mode="border", align_corners=False)


def _mean(light: Tensor, tooth: Tensor) -> Tensor:
    return (light * tooth).sum((2, 3), keepdim=True) / tooth.sum((2, 3), keepdim=True).clamp(min=1) + 1e-4


def _relit(light: Tensor, tooth: Tensor, fields: Fields, fluorescence: bool) -> Tensor:
    mean = _mean(light, tooth)
    relative = light / mean + 1e-4
    green = relative[:, 1:2]
    relative = green ** fields.log_uniform(0.7, 1.35) * (relative / green) ** fields.log_uniform(0.65, 1.4)
    shading = (fields.noise(2) * fields.uniform(0, 0.12) + fields.noise(3) * fields.uniform(0, 0.04)).exp()
    if fluorescence:
        # Filters differ: some leave teeth nearly white, others pure green.
        tint = torch.where(fields.chance(0.7), fields.uniform(0.5, 1.15, 3), fields.log_uniform(0.01, 1, 3))
        tint[:, 1] = 1
        return relative * shading * tint * fields.uniform(0.1, 0.7)
    return relative * shading * mean * fields.log_uniform(0.55, 1.15) * fields.log_uniform(0.88, 1.12, 3)


def _lesion_profile(inside_px: Tensor, fields: Fields) -> Tensor:
    """From 0 to about 1: patches, a band along the gum, a rim around a former bracket, or mottling."""
    nothing = torch.tensor(-99.0)
    half = fields.uniform(1.5, 6)
    gap = torch.where(fields.chance(0.5), fields.uniform(-2, 0.5), fields.uniform(0.5, 6))
    below_gum = torch.where(
        fields.chance(0.6),
        inside_px,
        fields.y
        + fields.uniform(22, 28)
        - (fields.x - fields.uniform(-5, 5)) ** 2 * fields.uniform(0, 0.025),
    )
    band = half + 0.5 - (below_gum - gap - half).abs()
    band = torch.minimum(band, fields.uniform(-16, 2) - fields.y + fields.x * fields.uniform(-0.3, 0.3))
    band = torch.minimum(band, fields.uniform(12, 45) - (fields.x - fields.uniform(-8, 8)).abs())
    rim = fields.uniform(1.3, 4.5) - fields.box(fields.uniform(10, 20), fields.uniform(8, 17)).abs()
    rim = torch.where(fields.chance(0.5), rim, torch.minimum(rim, 8 * fields.noise(3) + 3 - fields.y / 4))
    mottling = torch.minimum(fields.patch(9, 24), 2.5 * fields.noise(14, 7) + fields.uniform(-1, 1.5))
    kind = fields.uniform(0, 1)
    shape = torch.where(kind < 0.25, fields.patch(3, 15), nothing)
    for low, high, other in ((0.25, 0.43, band), (0.43, 0.56, rim), (0.56, 0.62, mottling)):
        shape = torch.where((low <= kind) & (kind < high), other, shape)
    second = (kind < 0.62) & fields.chance(0.25)
    shape = torch.maximum(shape, torch.where(second, fields.patch(2.5, 9), nothing))
    sigma = fields.log_uniform(0.5, 2.4) * (fields.noise(4) * fields.uniform(0, 0.4)).exp()
    texture = sum(fields.noise(cells) * fields.uniform(0, size) for cells, size in ((6, 0.22), (20, 0.15)))
    return soft(shape + fields.roughness() * fields.uniform(0, 1), sigma) * texture.exp()


def _with_opacity(light: Tensor, profile: Tensor, tooth: Tensor, fields: Fields) -> tuple[Tensor, Tensor]:
    """Brighter, and mostly less yellow too: porous enamel hides the dentine."""
    depth = fields.log_uniform(0.07, 0.5)
    whitening = fields.uniform(-0.15, 1.2).clamp(min=0) * torch.tensor([-0.35, 0, 1]).view(1, 3, 1, 1)
    colour = torch.where(fields.chance(0.5), blurred(profile), profile)  # JPEG halves the colour's detail
    gain = 1 + depth * (profile + whitening * colour)
    level = _mean(light, tooth)[:, 1:2]
    exposure = (fields.uniform(0.8, 1) / (level * (1 + depth) * 1.15)).clamp(max=1)
    return light * gain * exposure, soft(profile - 0.5, 0.04)


def _with_loss(light: Tensor, profile: Tensor, _: Tensor, fields: Fields) -> tuple[Tensor, Tensor]:
    loss = (fields.log_uniform(0.06, 0.45) * profile).clamp(max=0.8)
    shares = torch.cat(
        [fields.uniform(0.3, 1.3).clamp(max=1), fields.uniform(1, 1), fields.uniform(0.7, 1.2)], 1
    )
    # A little under the usual threshold, so that the threshold draws the edge.
    return light * (1 - loss * shares), soft(loss - 0.04, 0.003)


def _with_plaque(light: Tensor, tooth: Tensor, fields: Fields, fluorescence: bool) -> tuple[Tensor, Tensor]:
    """Red in fluorescence; yellow or brown in white light, where the clean enamel beside it looks white."""
    film = soft(fields.patch(4, 16) + 2 * fields.roughness(), fields.uniform(0.7, 3.5))
    film = film * tooth * fields.chance(0.15)
    if fluorescence:
        green = fields.uniform(-0.5, -0.05)
        change = torch.cat([fields.uniform(0.08, 0.5), green, green * fields.uniform(0.8, 1.3)], 1)
        return light * (film * change).exp(), soft(film * (change[:, :1] - green) - 0.3, 0.02)
    change = fields.uniform(-0.3, 0.03) - fields.uniform(0.1, 0.5) * torch.tensor([0, 0.25, 1]).view(
        1, 3, 1, 1
    )
    return light * (film * change).exp(), torch.zeros_like(film)


def _with_glare(light: Tensor, tooth: Tensor, fields: Fields, fluorescence: bool) -> tuple[Tensor, Tensor]:
    sparkle = fields.patch(1.5, 7) + fields.noise(32) * fields.uniform(0.3, 3) + fields.noise(8, 24)
    glare = soft(sparkle, fields.uniform(0.4, 1)) * fields.chance(0.05 if fluorescence else 0.15)
    colour = torch.tensor([0.3, 0.1, 1] if fluorescence else [1, 1, 1.05]).view(1, 3, 1, 1)
    strength = fields.uniform(0.9, 2.5) * _mean(light, tooth)[:, 1:2]
    return light + glare * strength * colour, (4 * blurred(glare)).clamp(max=1)


def _with_appliance(
    light: Tensor, tooth: Tensor, fields: Fields, fluorescence: bool
) -> tuple[Tensor, Tensor]:
    _, across = fields.turned(fields.uniform(0, 0), fields.uniform(-6, 8), 0.25)
    wire = fields.uniform(0.8, 2.2) - across.abs()
    bracket = fields.box(fields.uniform(8, 14), fields.uniform(7, 12)) + fields.noise(10)
    shape = torch.where(fields.chance(0.7), torch.maximum(wire, bracket), wire)
    worn = fields.chance(0.04)
    metal = (fields.noise(18) * fields.uniform(0.4, 1)).exp() * fields.log_uniform(0.7, 1.3, 3)
    metal = metal * _mean(light, tooth)[:, 1:2] * (0.1 if fluorescence else fields.uniform(0.2, 0.8))
    return torch.lerp(light, metal, soft(shape, 0.6) * worn), soft(shape + 1, 0.3) * worn


def _photographed(light: Tensor, fields: Fields, fluorescence: bool) -> Tensor:
    rgb = light.clamp(1e-5, 1) ** (1 / _GAMMA)
    rgb = torch.lerp(rgb, blurred(rgb), fields.uniform(-0.7, 0.8))
    grain = torch.randn(fields.count, 1, SIDE, SIDE) + 0.5 * torch.randn_like(rgb)
    return (rgb + grain * fields.log_uniform(0.0005, 0.008)).clamp(0, 1)
