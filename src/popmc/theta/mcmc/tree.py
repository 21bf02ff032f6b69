"""Reading and changing a tree."""

from popmc.arrays import Floats, Ints
from popmc.jit import jit_inline, jit_internal
from popmc.theta.mcmc.state import Tree
from popmc.theta.mcmc.time_buckets import count_times_below, index_times


@jit_inline
def count_tips(tree: Tree) -> int:
    return len(tree.sorted_times)


@jit_inline
def get_root(tree: Tree) -> int:
    return len(tree.time) - 1


@jit_inline
def get_sibling(tree: Tree, node: int) -> int:
    parent = tree.parent[node]
    return tree.children[parent, 0] + tree.children[parent, 1] - node


@jit_inline
def get_branch_length(tree: Tree, node: int) -> float:
    """Return the length of the branch above `node`."""
    return tree.time[tree.parent[node]] - tree.time[node]


@jit_inline
def compute_total_branch_length(sorted_times: Floats) -> float:
    total = sorted_times[len(sorted_times) - 1]
    for i in range(1, len(sorted_times)):
        total += sorted_times[i]
    return total


@jit_inline
def set_children(tree: Tree, node: int, first: int, second: int) -> None:
    tree.children[node, 0], tree.children[node, 1] = first, second
    tree.parent[first] = tree.parent[second] = node


@jit_inline
def replace_child(tree: Tree, old_child: int, new_child: int) -> None:
    parent = tree.parent[old_child]
    tree.children[parent, 0 if tree.children[parent, 0] == old_child else 1] = new_child
    tree.parent[new_child] = parent


@jit_inline
def list_crossing_branches(tree: Tree, node: int) -> int:
    """Store in `node_list` the other branches at the time of the node's parent; return how many."""
    count, time = 0, tree.time[tree.parent[node]]
    for branch in range(get_root(tree)):
        tree.node_list[count] = branch
        count += (tree.time[branch] < time) & (time < tree.time[tree.parent[branch]])
    return count


@jit_inline
def is_augmented(tree: Tree) -> bool:
    """Return whether the tree is short enough for its event counts to be part of the state."""
    return tree.time[get_root(tree)] <= tree.max_root_height


@jit_inline
def set_bucket_edges(tree: Tree) -> None:
    """Put the edges of `tree.buckets` at quantiles of `tree.sorted_times`."""
    edges = tree.buckets.edges
    for i in range(len(edges)):
        edges[i] = tree.sorted_times[(i + 1) * count_tips(tree) // (len(edges) + 1)]


@jit_internal
def rank_nodes(tree: Tree) -> None:
    """Recompute `rank` and `sorted_times`. Counting in buckets is faster than sorting."""
    n = count_tips(tree)
    set_bucket_edges(tree)
    index_times(tree.buckets, tree.time[n:])
    for i in range(1, n):
        tree.sorted_times[i] = -1.0
    for node in range(n, 2 * n - 1):
        rank = 1 + count_times_below(tree.buckets, tree.time[node])
        while tree.sorted_times[rank] >= 0:  # a tie
            rank += 1
        tree.rank[node], tree.sorted_times[rank] = rank, tree.time[node]


@jit_internal
def list_preorder(children: Ints, node_list: Ints) -> None:
    """Fill `node_list` with the nodes in preorder, with the stack at its far end.

    In the reverse order, pruning finds a node's children still in the processor's cache.
    """
    node_count = len(children)
    top = node_count - 1
    node_list[top] = node_count - 1
    for i in range(node_count):
        node, top = node_list[top], top + 1
        node_list[i] = node
        if node > node_count // 2:
            top -= 2
            node_list[top], node_list[top + 1] = children[node, 0], children[node, 1]
