"""Low-rank tuning of a sentence encoder, on a CPU."""

import math
import random
from collections.abc import Sequence
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize, softplus

from ways_pipeline.params import LaneParams, Training
from ways_pipeline.progress import progress
from ways_pipeline.tuning.pairs import Course, Pair
from ways_pipeline.tuning.variations import variations
from ways_runtime.bundle.recipe import Factors
from ways_runtime.library.labels import ACTS

# Logits are cosines times this.
_SHARPNESS = 20
# "No way at all" competes as if it had this cosine to every text.
_NONE_COSINE = 0.3
_AMONG_PROMPTS_WEIGHT = 0.5
_ACTS_WEIGHT = 1.0
_ALIAS_SHARE = 0.6
_WARM_UP_SHARE = 0.08
_TEXTS_A_RUN = 24
_LEFT_OUT = -1e4


class _LowRank(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        inputs = layer.in_features
        self.left = torch.nn.Parameter(torch.zeros(layer.out_features, rank))
        self.right = torch.nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs))
        layer.register_forward_hook(self._added)

    def _added(self, _layer: object, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        return output + inputs[0] @ self.right.T @ self.left.T


def train(lane: LaneParams, courses: Sequence[Course], params: Training) -> dict[str, Factors]:
    torch.manual_seed(params.seed)
    chooser = random.Random(params.seed)
    # On a CPU, the plain attention trains twice as fast as the fused one.
    plain = {"attn_implementation": "eager"}
    model = SentenceTransformer(
        lane.model, device="cpu", revision=lane.revision, model_kwargs=plain
    )
    model.requires_grad_(False).eval()
    transformer: Any = model[0].auto_model
    changes = {}
    for name, layer in list(transformer.named_modules()):
        if isinstance(layer, torch.nn.Linear) and not name.startswith("pooler"):
            changes[f"{name}.weight"] = _LowRank(layer, params.rank)

    steps = [step for _ in range(params.epochs) for step in _epoch(courses, params, chooser)]
    learned = [parameter for change in changes.values() for parameter in change.parameters()]
    # This is thrown away. It only makes the vectors show what kind of turn a text is.
    acts_head = torch.nn.Linear(model.get_embedding_dimension() or 0, len(ACTS))
    learned += acts_head.parameters()
    optimiser = torch.optim.AdamW(learned, params.learning_rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, params.learning_rate, len(steps), pct_start=_WARM_UP_SHARE, cycle_momentum=False
    )
    for course, pairs in progress(steps, "Tuning"):
        texts = [_stand_in(of_way, chooser) for of_way in course.descriptions.values()]
        vectors = _embed(model, [*texts, *(pair.text for pair in pairs)])
        loss = _loss(vectors[len(texts) :], vectors[: len(texts)], pairs, list(course.descriptions))
        loss += _ACTS_WEIGHT * _acts_loss(acts_head(_SHARPNESS * vectors[len(texts) :]), pairs)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimiser.step()
        schedule.step()
    return {
        name: Factors.rounded(
            params.strength * change.left.detach().numpy(), change.right.detach().numpy()
        )
        for name, change in changes.items()
    }


def _epoch(
    courses: Sequence[Course], params: Training, chooser: random.Random
) -> list[tuple[Course, list[Pair]]]:
    """Each step has one library's pairs, since only within a library is every label known."""
    steps = []
    for course in courses:
        pairs = [*course.pairs, *variations(course, courses, chooser)]
        chooser.shuffle(pairs)
        count = math.ceil(len(pairs) / params.batch)
        steps += [(course, pairs[first::count]) for first in range(count)]
    chooser.shuffle(steps)
    return steps


def _stand_in(descriptions: Sequence[str], chooser: random.Random) -> str:
    if chooser.random() < _ALIAS_SHARE:
        return descriptions[0]
    return chooser.choice(descriptions[1:])


def _embed(model: SentenceTransformer, texts: Sequence[str]) -> Tensor:
    """Texts of like length run together, so that little time goes on padding."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    runs = []
    has_fast_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    with torch.autocast("cpu", enabled=has_fast_bfloat16):
        for start in range(0, len(order), _TEXTS_A_RUN):
            batch = [texts[index] for index in order[start : start + _TEXTS_A_RUN]]
            tokens = model.tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            runs.append(model(dict(tokens))["sentence_embedding"].float())
    return normalize(torch.cat(runs))[torch.tensor(order).argsort()]


def _loss(prompts: Tensor, ways: Tensor, pairs: Sequence[Pair], ids: Sequence[str]) -> Tensor:
    near = torch.tensor([[way in pair.near for way in ids] for pair in pairs])
    far = torch.tensor([[way in pair.far for way in ids] for pair in pairs])
    to_ways = _contrast(prompts @ ways.T, near, far)

    # The runtime also compares a prompt with examples, so prompts of one way must lie together.
    of_one_way = near & (near.sum(dim=1, keepdim=True) == 1)
    same = (near.float() @ of_one_way.float().T > 0).fill_diagonal_(False)
    different = far.float() @ of_one_way.float().T > 0
    to_prompts = _contrast(prompts @ prompts.T, same, different)
    return to_ways + _AMONG_PROMPTS_WEIGHT * to_prompts


def _acts_loss(logits: Tensor, pairs: Sequence[Pair]) -> Tensor:
    """The mean over the pairs whose acts are known."""
    targets = torch.tensor([[float(act in pair.acts) for act in ACTS] for pair in pairs])
    known = targets.any(dim=1)
    losses = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return losses[known].sum() / known.sum().clamp(min=1) / len(ACTS)


def _contrast(cosines: Tensor, near: Tensor, far: Tensor) -> Tensor:
    """Each near text must beat the far ones and "none". With no near text, "none" must win."""
    logits = _SHARPNESS * (cosines - _NONE_COSINE)
    rivals = softplus(logits.masked_fill(~far, _LEFT_OUT).logsumexp(dim=1, keepdim=True))
    of_near = (softplus(rivals - logits) * near).sum(dim=1) / near.sum(dim=1).clamp(min=1)
    return torch.where(near.any(dim=1), of_near, rivals[:, 0]).mean()
