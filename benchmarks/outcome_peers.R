# The R peers of outcome_speed.py. speed/peers.py describes the protocol.
suppressMessages(library(survival))

numbers <- function(folder, name) {
  path <- file.path(folder, name)
  readBin(path, "double", file.size(path) / 8)
}

load_data <- function(folder) {
  y <<- Surv(numbers(folder, "time"), numbers(folder, "event"))
  X <<- matrix(numbers(folder, "X"), nrow = nrow(y), byrow = TRUE)
  risk <<- X[, 1]
}

control <- coxph.control(iter.max = 0)
jobs <- list(
  r_scores = function(genes) sqrt(vapply(seq_len(genes), function(gene) coxph.fit(
    X[, gene, drop = FALSE], y, NULL, NULL, 0, control, NULL, "efron", NULL, resid = FALSE)$score, 0)),
  r_c = function(units)
    concordancefit(y, risk, reverse = TRUE, timefix = FALSE, std.err = FALSE)$concordance,
  r_c_and_error = function(units)
    with(concordancefit(y, risk, reverse = TRUE, timefix = FALSE), c(concordance, sqrt(var))))

quickest <- function(work) {
  times <- c()
  while (sum(times) < 0.05) {
    start <- Sys.time()
    answer <- work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  c(min(times), answer)
}

requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  job <- sub(" .*", "", line)
  argument <- sub("^\\S+ ", "", line)
  if (job == "load") load_data(argument)
  reply <- if (job == "load") 0 else quickest(function() jobs[[job]](as.integer(argument)))
  cat(paste(reply, collapse = " "), "\n")
  flush(stdout())
}
