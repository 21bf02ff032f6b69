"""Random streams named by content, so that no result depends on order, batching or cores."""

import hashlib
import secrets

import numpy as np


def derive_seed(seed: int, *labels: str | int | float) -> int:
    """Return a 63-bit seed that depends on `seed` and on the text of each label."""
    text = "\x1f".join(str(part) for part in (seed, *labels))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def create_rng(seed: int, *labels: str | int | float) -> np.random.Generator:
    """Return a generator seeded by `derive_seed`. SFC64 is the fastest that numpy ships."""
    return np.random.Generator(np.random.SFC64(derive_seed(seed, *labels)))


def generate_seed() -> int:
    """Return a random seed of at most nine digits, for a run without `seed`."""
    return secrets.randbelow(10**9)
