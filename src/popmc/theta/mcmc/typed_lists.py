"""Building numba's typed lists in cached kernels. Its own constructor compiles in every process."""

from collections.abc import Sequence
from typing import TypeVar

from numba.typed import List

from popmc.jit import jit_cached

Item = TypeVar("Item")


def create_typed_list(items: Sequence[Item]) -> list[Item]:
    """Return a list for kernels of `items`, which are at least one and of one type."""
    typed_list = _create_list(items[0])
    for item in items[1:]:
        _append_item(typed_list, item)
    return typed_list


@jit_cached
def _create_list(item: Item) -> list[Item]:
    typed_list = List()
    typed_list.append(item)
    return typed_list


@jit_cached
def _append_item(typed_list: list[Item], item: Item) -> None:
    typed_list.append(item)
