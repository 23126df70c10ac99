"""A dozen whole torch programs that work with masks. None of them names pyascend.

Each function makes a program's inputs, and returns the program. That includes the arithmetic, the
sorting and the backward pass that such a program has, which pyascend does not speed up.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

Program = Callable[[], list[Tensor]]
PROGRAMS: dict[str, Callable[[], Program]] = {}


def program(title: str) -> Callable[[Callable[[], Program]], Callable[[], Program]]:
    return lambda make: PROGRAMS.setdefault(title, make)


def patches(count: int, height: int, width: int) -> Tensor:
    """Smooth images with values from 0 to 1, as a real image's masks come in patches."""
    coarse = torch.rand(count, 1, height // 40, width // 40)
    return F.interpolate(coarse, (height, width), mode="bilinear")[:, 0]


@program("Score a segmentation")
def segmentation_score() -> Program:
    classes, ignored = 19, 255
    truth = (patches(4, 512, 1024) * classes).long()
    guess = (truth + (patches(4, 512, 1024) > 0.8)) % classes
    truth[patches(4, 512, 1024) < 0.2] = ignored

    def run() -> list[Tensor]:
        counted = truth != ignored
        pairs = truth[counted] * classes + guess[counted]
        confusion = pairs.bincount(minlength=classes**2).view(classes, classes)
        right = confusion.diagonal()
        return [right / (confusion.sum(0) + confusion.sum(1) - right)]

    return run


@program("Score depth maps")
def depth_score() -> Program:
    truth = patches(8, 352, 1216) * 100
    guess = truth * (1 + torch.randn_like(truth) / 8)
    truth *= torch.rand_like(truth) < 0.2  # a lidar sees few of the pixels

    def run() -> list[Tensor]:
        scores = []
        for measured, guessed in zip(truth, guess, strict=True):
            seen = (measured > 1e-3) & (measured < 80)
            t, g = measured[seen], guessed[seen].clamp(1e-3, 80)
            ratio = torch.maximum(t / g, g / t)
            scores += [((t - g).abs() / t).mean(), (t.log() - g.log()).square().mean().sqrt()]
            scores += [(ratio < 1.25**power).float().mean() for power in (1, 2, 3)]
        return scores

    return run


@program("Clean a table")
def table_cleaning() -> Program:
    table = torch.randn(400_000, 12, dtype=torch.float64)
    table[torch.rand_like(table) < 0.01] = torch.nan
    table[torch.rand_like(table) < 0.01] = -999.0  # a sensor's code for "no reading"

    def run() -> list[Tensor]:
        rows = table[table.isfinite().all(1)]
        missing = rows == -999.0
        mean = rows.masked_fill(missing, 0).sum(0) / (~missing).sum(0)
        rows = torch.where(missing, mean, rows)
        return [rows[((rows - mean).abs() < 3.5).all(1)]]

    return run


@program("Match anchors to boxes")
def anchor_matching() -> Program:
    def boxes(count: int) -> Tensor:
        corner = torch.rand(count, 2) * 600
        return torch.cat([corner, corner + 40 + torch.rand(count, 2) * 200], 1)

    def area(box: Tensor) -> Tensor:
        return (box[:, 2] - box[:, 0]) * (box[:, 3] - box[:, 1])

    anchors, objects = boxes(60_000), boxes(12)

    def run() -> list[Tensor]:
        low = torch.maximum(objects[:, None, :2], anchors[:, :2])
        sides = (torch.minimum(objects[:, None, 2:], anchors[:, 2:]) - low).clamp(min=0)
        shared = sides[..., 0] * sides[..., 1]
        overlap = shared / (area(objects)[:, None] + area(anchors) - shared)
        best, match = overlap.max(0)
        positive = (best >= 0.5) | (overlap == overlap.amax(1, keepdim=True)).any(0)
        labels = torch.full_like(match, -1)
        labels[best < 0.4] = 0
        labels[positive] = 1
        return [labels, objects[match[positive]] - anchors[positive]]

    return run


@program("Build a neighbour graph")
def neighbour_graph() -> Program:
    atoms, molecule = torch.rand(2000, 3) * 20, torch.arange(2000) // 500

    def run() -> list[Tensor]:
        distance = torch.cdist(atoms, atoms)
        near = (distance < 4) & (molecule[:, None] == molecule)
        near.fill_diagonal_(False)
        source, target = near.nonzero(as_tuple=True)
        return [source, target, distance[near]]

    return run


@program("Prune weights")
def pruning() -> Program:
    layers = [torch.randn(shape) for shape in [(2304, 768), (768, 768), (3072, 768), (768, 3072)]]

    def run() -> list[Tensor]:
        results = []
        for weight in layers:
            size = weight.abs()
            pruned = weight.masked_fill(size < 2 * size.mean(), 0)
            results += [pruned.count_nonzero(1), pruned[pruned != 0]]
        return results

    return run


@program("Render, skipping empty space")
def volume_rendering() -> Program:
    occupancy, points = patches(1, 4096, 160)[0], torch.rand(4096, 160, 3)
    network = torch.nn.Sequential(torch.nn.Linear(3, 32), torch.nn.ReLU(), torch.nn.Linear(32, 4))

    @torch.no_grad()
    def run() -> list[Tensor]:
        occupied = (occupancy > 0.7) & ((points > 0.02) & (points < 0.98)).all(-1)
        samples = torch.zeros(*occupied.shape, 4)
        samples[occupied] = network(points[occupied]).sigmoid()
        opacity = samples[..., 3]
        weights = opacity * (1 - opacity).cumprod(1)
        return [(weights[..., None] * samples[..., :3]).sum(1)]

    return run


@program("Draw the Mandelbrot set")
def mandelbrot() -> Program:
    real, imaginary = torch.linspace(-2, 1, 768), torch.linspace(-1, 1, 512)[:, None]

    def run() -> list[Tensor]:
        x, y, steps = (torch.zeros(512, 768) for _ in range(3))
        for _ in range(20):
            xx, yy = x * x, y * y
            inside = xx + yy < 4
            y = torch.where(inside, 2 * x * y + imaginary, y)
            x = torch.where(inside, xx - yy + real, x)
            steps += inside
        return [steps]

    return run


@program("Spread a forest fire")
def forest_fire() -> Program:
    bare, tree, fire = range(3)
    start = (torch.rand(1024, 1024) < 0.65).to(torch.uint8)
    start[torch.rand(1024, 1024) < 0.002] = fire

    def run() -> list[Tensor]:
        land, burnt = start.clone(), []
        for _ in range(10):
            hot = F.pad(land == fire, (1, 1, 1, 1))
            near = hot[:-2, 1:-1] | hot[2:, 1:-1] | hot[1:-1, :-2] | hot[1:-1, 2:]
            land[land == fire] = bare
            land[near & (land == tree)] = fire
            burnt.append((land == fire).sum())
        return [land, *burnt]

    return run


@program("Filter logits by top-p")
def nucleus_filter() -> Program:
    logits, banned = torch.randn(4, 50_257) * 3, torch.rand(50_257) < 0.01

    def run() -> list[Tensor]:
        allowed = logits.masked_fill(banned, -torch.inf)
        ranked, order = allowed.sort(descending=True)
        chances = ranked.softmax(-1)
        in_tail = chances.cumsum(-1) - chances > 0.9
        return [allowed.masked_fill(in_tail.scatter(1, order, in_tail), -torch.inf).softmax(-1)]

    return run


@program("Train with a contrastive loss")
def contrastive_step() -> Program:
    embeddings = torch.randn(1024, 64, requires_grad=True)
    labels = torch.randint(32, (1024,))

    def run() -> list[Tensor]:
        unit = F.normalize(embeddings)
        similarity, same = unit @ unit.T, labels[:, None] == labels
        pull = 1 - similarity[same & ~torch.eye(1024, dtype=torch.bool)]
        push = similarity.masked_select(~same & (similarity > 0.1))
        loss = pull.mean() + push.mean()
        return [loss.detach(), *torch.autograd.grad(loss, embeddings)]

    return run


@program("Train an attention layer")
def attention_step() -> Program:
    tokens, projection = torch.randn(4, 256, 256), torch.nn.Linear(256, 768)
    at, lengths = torch.arange(256), torch.randint(100, 256, (4, 1))

    def run() -> list[Tensor]:
        query, key, value = projection(tokens).view(4, 256, 3, 4, 64).permute(2, 0, 3, 1, 4)
        hidden = (at > at[:, None]) | (at >= lengths)[:, None, None]
        weights = (query @ key.mT / 8).masked_fill(hidden, -torch.inf).softmax(-1)
        loss = (weights @ value).transpose(1, 2)[at < lengths].square().mean()
        return [loss.detach(), *torch.autograd.grad(loss, projection.weight)]

    return run
