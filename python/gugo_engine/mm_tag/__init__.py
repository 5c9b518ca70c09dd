"""MM-Tag (Lao et al., 2018): a policy and value network, trained by its own search."""

from .estimator import MMTag

__all__ = ["MMTag"]
