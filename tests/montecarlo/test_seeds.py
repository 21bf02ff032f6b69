import hashlib

from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.montecarlo.parallel import map_threads
from popmc.montecarlo.seeds import create_rng, derive_seed, generate_seed

labels = st.lists(st.text("ab1", min_size=1, max_size=3), max_size=3)


def test_a_seed_is_a_fixed_function_of_its_labels_so_that_stored_results_stay_valid():
    digest = hashlib.sha256(b"7\x1fchain\x1f0").hexdigest()
    assert derive_seed(7, "chain", 0) == int(digest[:16], 16) // 2


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**80), labels, labels)
def test_streams_are_equal_if_and_only_if_their_labels_are(seed, first, second):
    assert 0 <= derive_seed(seed, *first) < 2**63
    assert (create_rng(seed, *first).random() == create_rng(seed, *second).random()) == (
        first == second
    )
    assert derive_seed(seed, *first) != derive_seed(seed + 1, *first)


def test_label_boundaries_change_the_seed():
    assert len({derive_seed(1, "a", "b"), derive_seed(1, "ab"), derive_seed(1, "b", "a")}) == 3
    assert derive_seed(1, 23) != derive_seed(12, 3)


def test_generated_seeds_differ():
    assert len({generate_seed() for _ in range(5)}) > 1


def test_threads_keep_the_order_of_their_items():
    def sum_draws(i):
        return create_rng(0, i).random(1000 * (20 - i)).sum()

    assert map_threads(sum_draws, range(20), 3) == [sum_draws(i) for i in range(20)]
