package export

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/metrics"
)

// scoreAndSave saves f with its own score on o.Dev. The copy is scored in a temporary folder,
// so that a failure leaves whatever is at out as it was.
func scoreAndSave(ctx context.Context, f erc.Folder, out string, o Options) error {
	if err := checkDev(f.Info, o.Dev); err != nil {
		return err
	}
	temporary, err := os.MkdirTemp("", "erc-export")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	draftDir := filepath.Join(temporary, "model")
	if err := f.Save(ctx, draftDir, false); err != nil {
		return err
	}
	draft, err := erc.ReadFolder(ctx, os.DirFS(draftDir))
	if err != nil {
		return err
	}

	if draft.Info.Metric == "" {
		draft.Info.Metric = string(metrics.WeightedF1)
	}
	draft.Info.DevScore, err = score(ctx, draftDir, draft.Info, o)
	if err != nil {
		return fmt.Errorf("cannot score the copy: %w", err)
	}
	draft.Info.DevScoreOfSource = false
	return draft.Save(ctx, out, o.Force)
}

// checkDev returns an error if dev has no labels, or has one that the model lacks.
func checkDev(info erc.Info, dev []erc.Conversation) error {
	counts := erc.CountLabels(dev)
	if len(counts) == 0 {
		return fmt.Errorf("the dev data: %w", metrics.ErrNoLabels)
	}
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		if _, known := slices.BinarySearch(info.Labels, label); !known {
			return fmt.Errorf("the dev data has the label %q, which the model lacks", label)
		}
	}
	return nil
}

// score evaluates the model in dir on o.Dev, by the metric and excluded labels that info records.
func score(ctx context.Context, dir string, info erc.Info, o Options) (float64, error) {
	var settings struct {
		Exclude []string `json:"exclude"`
	}
	if err := json.Unmarshal(info.Settings, &settings); err != nil {
		return 0, err
	}
	model, err := erc.Open(ctx, dir, o.OpenWith...)
	if err != nil {
		return 0, err
	}
	defer model.Close()
	evaluation, err := metrics.Evaluate(ctx, model, o.Dev, metrics.Options{Exclude: settings.Exclude})
	if err != nil {
		return 0, err
	}
	return metrics.Metric(info.Metric).Of(evaluation.Figures)
}
