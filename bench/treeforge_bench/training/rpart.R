# Times one rpart fit without surrogate or competing splits, which Treeforge does not compute.
# Usage: Rscript rpart.R FILE MAXDEPTH FOLDS MINSPLIT MINBUCKET.
# Prints the seconds, leaves and training error.
library(rpart)
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], colClasses = "numeric")
control <- rpart.control(
  cp = 0, maxcompete = 0, maxsurrogate = 0,
  minsplit = as.integer(arguments[4]), minbucket = as.integer(arguments[5]),
  maxdepth = as.integer(arguments[2]), xval = as.integer(arguments[3])
)
seconds <- system.time(fit <- rpart(y ~ ., table, control = control))[["elapsed"]]
leaves <- fit$frame$var == "<leaf>"
cat(seconds, sum(leaves), format(sum(fit$frame$dev[leaves]) / nrow(table), digits = 12))
