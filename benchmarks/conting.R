# Run the R package conting (Debian's r-cran-conting) and print its draws of N, one to a line.
# Usage: Rscript conting.R CELLS ITERATIONS SEED. CELLS lists every cell, with NA for the unknown.
suppressMessages(library(conting))
words <- commandArgs(TRUE)
iterations <- as.integer(words[2])
set.seed(as.integer(words[3]))

cells <- read.csv(words[1])
factors <- setdiff(names(cells), "count")
cells[factors] <- lapply(cells[factors], factor)

maximal <- as.formula(paste0("count ~ (", paste(factors, collapse = " + "), ")^2"))
fit <- bict(maximal, data = cells, n.sample = iterations)
cat(total_pop(fit, n.burnin = iterations %/% 10)$TOT, sep = "\n")
