"""Opens a transformers model by hub name or folder, on the best device at hand."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from ..errors import InputError, ModelError

_DTYPES = ("float32", "float16", "bfloat16", "float64")
# In the order in which transformers looks for them.
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "pytorch_model.bin", "pytorch_model-*.bin")


def choose_device(device: str | None, trains: bool = True) -> torch.device:
    """The device asked for, once seen to work; for None or "auto", CUDA, MPS or the CPU.

    `trains` says that this package's own networks will run there too.
    """
    if device is None or device == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        usable = torch.backends.mps.is_available() and (not trains or can_train("mps"))
        return torch.device("mps" if usable else "cpu")
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(
            f"device {device!r} cannot be used ({_first_line(error)}); try 'cpu'"
        ) from None
    return torch.device(device)


def can_train(device: str) -> bool:
    """Tries the operations that our networks use and that MPS lacks in some versions of torch."""
    try:
        with torch.inference_mode(False), torch.enable_grad():
            table = torch.zeros(2, 2, device=device, requires_grad=True)
            rows = torch.zeros(1, dtype=torch.long, device=device)
            bag = torch.nn.functional.embedding_bag(rows, table, rows)
            bag.sum().backward()
            torch.optim.Adam([table], fused=True).step()
            table.detach().index_copy_(0, rows, bag.detach())
    except RuntimeError:  # NotImplementedError is one.
        return False
    return True


class Source(NamedTuple):
    """Where a model comes from. What the caller has not loaded is loaded from `name`."""

    name: str
    revision: str | None = None
    dtype: Any = None
    model: Any = None
    tokenizer: Any = None

    def load_config(self) -> Any:
        return self._load(transformers.AutoConfig)

    def load_tokenizer(self, **options: Any) -> Any:
        if self.tokenizer is not None:
            if not isinstance(self.tokenizer, transformers.PreTrainedTokenizerBase):
                kind = type(self.tokenizer).__name__
                raise InputError(f"tokenizer is of type {kind}; give one from AutoTokenizer")
            return self.tokenizer
        if not self.name and self.model is not None:
            raise InputError("this model was not loaded by name, so give its tokenizer too")
        tokenizer = self._load(transformers.AutoTokenizer, **options)
        # Given a folder with no vocabulary, transformers makes a tokenizer that knows no word.
        if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
            raise ModelError(
                f"{self.name!r} has no tokenizer files: save its tokenizer beside the model"
            )
        return tokenizer

    def load_model(self, auto_class: Any, device: torch.device) -> tuple[Any, list[str], list[str]]:
        """The frozen model, the names of the weights that its files lack, and of those left over.

        transformers makes the first up and only logs it. Here they are NaN, so that the output
        shows whether it depends on one; a pooler or a decoder that is never called does no harm.
        """
        # Loading in a dtype keeps rotary frequencies in float32, which casting afterwards does not.
        keyword = "torch_dtype" if transformers.__version__.startswith("4.") else "dtype"
        dtype = {keyword: as_dtype(self.dtype) or torch.float32}
        model, report = self._load(auto_class, output_loading_info=True, **dtype)
        model = model.to(device).eval().requires_grad_(False)
        prefix = f"{model.base_model_prefix}."
        lacking = {key.removeprefix(prefix) for key in report["missing_keys"]}
        missing = [k for k, _ in model.named_parameters() if k.removeprefix(prefix) in lacking]
        for key in missing:
            model.get_parameter(key).fill_(torch.nan)
        return model, missing, sorted(report["unexpected_keys"])

    def load_weights(self, names: Sequence[str]) -> dict[str, torch.Tensor]:
        """Those of the checkpoint's weights that have these names, once the model has loaded."""
        found: dict[str, torch.Tensor] = {}
        folder = self._folder()
        for path in (path for pattern in _WEIGHTS if folder for path in folder.glob(pattern)):
            if len(found) < len(names):
                held = transformers.modeling_utils.load_state_dict(str(path))
                found = {name: held[name].clone() for name in names if name in held} | found
        return {name: found[name] for name in names if name in found}

    def _folder(self) -> Path | None:
        if os.path.isdir(self.name):
            return Path(self.name)
        config = try_to_load_from_cache(self.name, "config.json", revision=self.revision)
        return Path(config).parent if isinstance(config, str) else None

    def commit(self) -> str | None:
        """The hub commit that was last loaded, which names its folder in the cache."""
        if self.model is not None or os.path.isdir(self.name):
            return None
        folder = self._folder()
        return folder.name if folder else None

    def not_loaded(self, missing: list[str]) -> ModelError:
        return ModelError(
            f"{len(missing)} of the weights of {self.name!r} did not load, such as {missing[0]}: "
            "its files lack them or name them otherwise. Save it with save_pretrained, called on "
            "the transformers model itself and not on a wrapper"
        )

    def _load(self, auto_class: Any, **options: Any) -> Any:
        """Code that comes with a model is not run."""
        name = self.name
        # A hub name has at most one slash, and does not start as a path does.
        like_a_path = name.startswith((".", "/", "~")) or "\\" in name or name.count("/") > 1
        if like_a_path and not os.path.isdir(name):
            raise ModelError(f"cannot load {name!r}: there is no such folder")
        if self.revision is not None:
            if os.path.isdir(name):
                raise InputError(f"revision: {name!r} is a folder, which has no revisions")
            options["revision"] = self.revision
        try:
            # Weights that the files lack are drawn at random, on the CPU.
            with _quiet(), torch.random.fork_rng([]):
                return auto_class.from_pretrained(name, trust_remote_code=False, **options)
        except Exception as error:  # The hub client, tokenizers and safetensors share no base.
            raise ModelError(
                f"cannot load {name!r}: give a Hugging Face model's name or a folder that holds "
                f"one, and check the connection ({_first_line(error)})"
            ) from error


def as_dtype(dtype: Any) -> torch.dtype | None:
    name = str(dtype).removeprefix("torch.")
    if dtype is not None and name not in _DTYPES:
        raise InputError(f"dtype: {dtype!r:.40} is not one of {', '.join(_DTYPES)}")
    return None if dtype is None else getattr(torch, name)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:160] or type(error).__name__


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides the report of unused heads and the loading bar, then restores the user's settings.

    `enable_progress_bar` could not restore them, as it turns on every bar of the hub's client too.
    """
    logging = transformers.utils.logging
    # Releases without the hook have no bar for each weight either.
    set_hook = getattr(logging, "set_tqdm_hook", lambda hook: None)
    verbosity = logging.get_verbosity()
    hook = set_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        set_hook(hook)
