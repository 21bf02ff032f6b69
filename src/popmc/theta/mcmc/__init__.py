"""One Markov chain over genealogies and θ, for every mutation model.

Its state is a tree in mutation units, augmented with the number of mutation events on each branch.
Given those counts, neither the data nor the site model enters the tree's density, so most moves
cost a few arithmetic operations (`augmented_moves`). Periodically the counts are discarded, the
tree moves with the mutations marginalised by `pruning` (`marginal_moves`), and new counts are drawn
(`mutation_counts`). Under infinite sites the counts are the data, and only the augmented moves are
needed. Every move takes the tree's prior density from `coalescent_prior`.
"""
