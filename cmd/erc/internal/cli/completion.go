package cli

import (
	"github.com/spf13/cobra"

	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/ngram"
)

// addCompletions tells the shell's completion which values a command's flags take.
func addCompletions(command *cobra.Command) {
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	methods := ngram.Methods()
	if command.Name() == "train" {
		methods = append(methods, "mplp", "compact")
	}
	completions := map[string]cobra.CompletionFunc{
		"model":       folders,
		"out":         folders,
		"stage1":      folders,
		"teacher":     folders,
		"checkpoints": folders,
		"method":      oneOf(methods...),
		"ablation":    oneOf(mplp.Ablations()...),
		"format":      oneOf(dataset.Formats()...),
		"metric":      oneOf(metrics.WeightedF1, metrics.MacroF1, metrics.MicroF1, metrics.Accuracy),
		"preset":      oneOf("meld", "iemocap", "dailydialog"),
		"retriever":   oneOf("bm25", "bertscore"),
		"backend":     oneOf("cpu", "onnx", "torch"),
		"device":      oneOf("cpu", "cuda"),
		"precision":   oneOf("float32", "tf32", "bf16"),
		"output":      oneOf("text", "jsonl", "csv"),
		"dates":       oneOf("dmy", "mdy"),
	}
	for flag, complete := range completions {
		_ = command.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that this command lacks
	}
}

// oneOf returns a shell completion that offers these values and no file names.
func oneOf[T ~string](values ...T) cobra.CompletionFunc {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}
