"""Replaces torch's dropout by its mean, and its random operators by draws that both runs share."""

from __future__ import annotations

from typing import Any

from ..patching import Around, find, find_all, wrap, wrap_everywhere
from ..places import is_within
from ..randomness import SEED, without_dropout
from ..session import Session

_DROPOUTS = ("dropout", "alpha_dropout")
_BY_CHANNEL = ("dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout")
_FUNCTIONS = (
    *("rand", "rand_like", "randn", "randn_like", "normal", "randint", "randint_like"),
    *("randperm", "bernoulli"),
)
_METHODS = ("uniform_", "normal_", "bernoulli_", "bernoulli")
_NOTICED = ("multinomial", "poisson", "exponential_", "random_", "geometric_")
_INITIALIZERS = r"torch\.nn\.init"


def _argument(args: Any, kwargs: Any, position: int, name: str, default: Any = None) -> Any:
    return args[position] if len(args) > position else kwargs.get(name, default)


def _watch_dropout(session: Session) -> None:
    journal, drop = session.journal, session.randomness.drop

    def dropout(by_channel: bool) -> Around:
        def around(original: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
            rate = _argument(args, kwargs, 0, "p", 0.5)
            if not 0 < rate < 1:
                return original(input, *args, **kwargs)
            is_on = kwargs.get("train", "alpha" not in original.__name__)
            if _argument(args, kwargs, 1, "training", is_on):
                drop(float(rate), input.numel(), by_channel)
            return input

        return around

    def attention(original: Any, *args: Any, **kwargs: Any) -> Any:
        query, key = _argument(args, kwargs, 0, "query"), _argument(args, kwargs, 1, "key")
        rate = _argument(args, kwargs, 4, "dropout_p", 0.0)
        drop(float(rate), query.shape[:-1].numel() * key.shape[-2])
        kwargs.pop("dropout_p", None)
        return original(*args[:4], *([0.0, *args[5:]] if len(args) > 4 else []), **kwargs)

    def recurrent(original: Any, layer: Any, *args: Any, **kwargs: Any) -> Any:
        with without_dropout(layer):
            result = original(layer, *args, **kwargs)
        if layer.training and layer.num_layers > 1:
            drop(layer.dropout, result[0].data.numel() * (layer.num_layers - 1))
        return result

    functional = find("torch.nn.functional")
    for name in (*_DROPOUTS, *_BY_CHANNEL):
        wrap(journal, functional, name, dropout(name in _BY_CHANNEL))
    wrap(journal, find("torch"), "dropout", dropout(False))
    wrap(journal, functional, "scaled_dot_product_attention", attention)
    for layer in find_all("torch.nn.RNN", "torch.nn.LSTM", "torch.nn.GRU"):
        wrap(journal, layer, "forward", recurrent)


def _watch_draws(session: Session) -> None:
    torch = find("torch")

    def numbers(name: str, args: Any, kwargs: Any, result: Any, chances: Any) -> Any:
        family = "normal" if name.startswith(("randn", "normal")) else "uniform"
        drawn = torch.from_numpy(session.randomness.draw(family, result.shape)).to(result.device)
        first = int(name.endswith(("_", "_like")))
        if name == "randperm":
            return drawn.argsort()
        if name.startswith("bernoulli"):
            return drawn >= 1 - chances
        if name.startswith("randint"):
            bounds = [value for value in args[first:] if isinstance(value, int)]
            bounds += [kwargs[key] for key in ("low", "high") if key in kwargs]
            low, high = (0, *bounds)[-2:]
            return low + (drawn * (high - low)).floor()
        if name.startswith("normal"):
            mean = _argument(args, kwargs, first, "mean", 0.0)
            return drawn * _argument(args, kwargs, first + 1, "std", 1.0) + mean
        if name == "uniform_":
            low = _argument(args, kwargs, 1, "from", 0.0)
            return low + drawn * (_argument(args, kwargs, 2, "to", 1.0) - low)
        return drawn

    def drawing(name: str) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            chances = None
            if name.startswith("bernoulli"):
                own = 0.5 if name.endswith("_") else _argument(args, kwargs, 0, "input")
                chances = _argument(args, kwargs, 1, "p", own)
            result = original(*args, **kwargs)
            if not is_within(_INITIALIZERS) and not result.is_meta and not result.is_complex():
                with session.journal.observing(), torch.no_grad():
                    result.data.copy_(numbers(name, args, kwargs, result, chances))
            return result

        return around

    def noticing(original: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_within(r"torch\.(nn\.init|utils\.data\.dataloader)"):
            session.journal.notice("random", original.__name__)
        return original(*args, **kwargs)

    for owner, names in ((torch, _FUNCTIONS), (torch.Tensor, _METHODS)):
        for name in names:
            wrap(session.journal, owner, name, drawing(name))
        for name in _NOTICED:
            wrap(session.journal, owner, name, noticing)


def watch(session: Session) -> None:
    seed = find("torch.manual_seed")
    seed(SEED)
    wrap_everywhere(session.journal, "torch", [(seed, session.randomness.seeding)])
    sampler = find("torch.utils.data.RandomSampler")
    wrap(session.journal, sampler, "__iter__", session.randomness.sampling)
    _watch_dropout(session)
    _watch_draws(session)
