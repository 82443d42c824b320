# Makes counts.tsv.gz, samples.tsv and results.tsv.gz in the working folder: Rscript make.R
# The stored files are from DESeq2 1.38.3, edgeR 3.40.2 and limma 3.54.1.
suppressMessages({library(DESeq2); library(edgeR)})
set.seed(1)

n_genes <- 200
samples <- data.frame(
  sample = sprintf("S%02d", 1:16),
  condition = factor(rep(c("normal", "tumour"), 8)),
  patient = rep(LETTERS[1:8], each = 2),
  site = sample(rep(c("north", "south", "west"), length.out = 16)),
  kit = sample(rep(c("old", "new"), 8)),
  rin = round(runif(16, 5, 10), 1)
)
effect <- function(x, sd) {
  matrix(rnorm(n_genes * length(unique(x)), sd = sd), n_genes)[, as.integer(factor(x))]
}
logs <- rnorm(n_genes, 5, 3) + effect(samples$patient, 0.5) + effect(samples$site, 0.3) +
  effect(samples$kit, 0.2) + outer(rnorm(n_genes, sd = 0.1), samples$rin - 7.5) +
  outer(rnorm(n_genes) * (1:n_genes <= 80), samples$condition == "tumour")
means <- t(t(2^logs) * runif(16, 0.5, 2))
dispersions <- (0.05 + 1 / rowMeans(means)) * exp(rnorm(n_genes, sd = 0.5))
counts <- matrix(rnbinom(length(means), mu = means, size = 1 / dispersions), n_genes)
dimnames(counts) <- list(sprintf("G%03d", 1:n_genes), samples$sample)
counts[1, ] <- c(0, 30) * 1:16 # silent in one condition
counts[2, 3] <- 100000 # an outlier
counts <- counts[rowSums(counts) >= 10, ]

# The input of limma alone: logs to two decimals, with gaps in the first genes.
logged <- round(log2(counts + 1), 2)
logged[cbind(1:16, 1:16)] <- NA

test <- function(formula) {
  design <- model.matrix(as.formula(formula), samples)
  last <- ncol(design)
  deseq2 <- results(DESeq(DESeqDataSetFromMatrix(counts, samples, design), quiet = TRUE), alpha = 0.05)
  y <- estimateDisp(calcNormFactors(DGEList(counts)), design)
  edger <- topTags(glmLRT(glmFit(y, design), last), Inf, sort.by = "none")$table
  top <- function(fit) topTable(fit, last, Inf, sort.by = "none")
  voom <- top(eBayes(lmFit(voom(y, design), design)))
  alone <- top(eBayes(lmFit(logged, design), trend = TRUE))
  numbers <- cbind(
    deseq2 = deseq2$log2FoldChange, deseq2_se = deseq2$lfcSE, deseq2_p = deseq2$pvalue,
    deseq2_padj = deseq2$padj, edger = edger$logFC, edger_lr = edger$LR, edger_padj = edger$FDR,
    voom = voom$logFC, voom_t = voom$t, voom_padj = voom$adj.P.Val,
    alone = alone$logFC, alone_padj = alone$adj.P.Val
  )
  data.frame(design = formula, gene = rownames(counts), signif(numbers, 5))
}
formulas <- c("~ condition", "~ patient + condition", "~ site + kit + condition", "~ site + rin + condition")

save <- function(table, to) write.table(table, to, sep = "\t", quote = FALSE, row.names = FALSE)
save(samples, "samples.tsv")
save(data.frame(gene = rownames(counts), counts), gzfile("counts.tsv.gz"))
save(do.call(rbind, lapply(formulas, test)), gzfile("results.tsv.gz"))
