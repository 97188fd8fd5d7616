# The peers that run in R. peers.py describes the protocol.

numbers <- function(folder, name) {
  path <- file.path(folder, name)
  readBin(path, "double", file.size(path) / 4, size = 4, endian = "little")
}

# Low, middle and high, at the mean +/- 1 sd. This is not timed, though genejury's side is.
three_states <- function(x) {
  z <- (x - mean(x, na.rm = TRUE)) / sd(x, na.rm = TRUE)
  z[is.na(z)] <- 0
  structure(2L + (z > 1) - (z < -1), levels = c("low", "middle", "high"), class = "factor")
}

load_data <- function(folder) {
  y <<- factor(numbers(folder, "y"))
  X <- matrix(numbers(folder, "X"), nrow = length(y), byrow = TRUE)
  genes <- setNames(seq_len(ncol(X)), seq_len(ncol(X)))
  states <<- list2DF(lapply(genes, function(gene) three_states(X[, gene])))
  relative <<- matrix(numbers(folder, "lists"), nrow = ncol(X), dimnames = list(genes)) / ncol(X)
}

run <- function(job) {
  package <- if (job == "mrmr") "praznik" else "RobustRankAggreg"
  if (!requireNamespace(package, quietly = TRUE)) return("not installed")
  start <- Sys.time()
  result <- if (job == "mrmr") praznik::MRMR(states, y, 50) else
    RobustRankAggreg::aggregateRanks(rmat = relative, method = job)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  answer <- if (job == "mrmr") result$selection - 1 else
    result$Score[order(as.integer(as.character(result$Name)))]
  c(seconds, answer)
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  job <- sub(" .*", "", line)
  if (job == "load") load_data(sub("^load ", "", line))
  cat(paste(if (job == "load") 0 else run(job), collapse = " "), "\n")
  flush(stdout())
}
