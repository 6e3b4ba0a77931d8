# rpart's tree at its best cross-validated size.
# Usage: Rscript rpart.R TRAIN TEST anova|class. The target is the column y.
# Prints the number of leaves, then the test rows' values or probabilities as CSV.
library(rpart)
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[3]
read <- function(path) read.csv(path, na.strings = "")
train <- read(arguments[1])
rows <- seq_len(nrow(train))
both <- rbind(train, read(arguments[2]))
for (name in names(both)) {
  if (is.character(both[[name]]) || (name == "y" && method == "class")) {
    both[[name]] <- factor(both[[name]])
  }
}

set.seed(0)
# The default of 20 rows to split suits noisy targets, and clean classes want 2.
fits <- lapply(if (method == "class") c(20, 2) else 20, function(minsplit) {
  rpart(y ~ ., both[rows, ], method = method, cp = 0, xval = 10, minsplit = minsplit)
})
fit <- fits[[which.min(sapply(fits, function(fit) min(fit$cptable[, "xerror"])))]]
fit <- prune(fit, cp = fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])

writeLines(as.character(sum(fit$frame$var == "<leaf>")))
write.csv(predict(fit, both[-rows, ]), row.names = FALSE)
