package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/shrink"
	"schedlab/scenarios/config"
	"schedlab/sim/format"
	"schedlab/ui/export"
)

// maxPrintedJobs is the size of the largest minimized workload that is also printed as a table.
const maxPrintedJobs = 20

func (a *app) newShrinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shrink SCENARIO",
		Short: "Minimize a workload to a few jobs for which a condition still holds",
		Args:  requireArgCount(1, 1),
		Example: `  schedlab shrink log.swf --policy mine.star --while delayed --out small.toml
  schedlab shrink log.swf --out small.toml \
    --while 'metric("mean_wait", policy="easy") > metric("mean_wait", policy="fcfs")'`,
	}
	flags := a.addScenarioFlags(cmd)
	condition := cmd.Flags().String("while", "",
		"the `CONDITION` to preserve: an expression, or delayed, idle, fails or \"waited 1h\"")
	outputPath := cmd.Flags().String("out", "", "write the scenario to `F.toml` instead of stdout")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *condition == "" {
			return errors.New("shrink requires a condition, as in --while delayed (see schedlab shrink --help)")
		}
		scenario, err := a.openScenario(args[0], flags)
		if err != nil {
			return err
		}
		return a.shrinkScenario(cmd.Context(), scenario, *condition, *outputPath)
	}
	return cmd
}

func (a *app) shrinkScenario(ctx context.Context, scenario *scenarios.Scenario, condition, outputPath string) error {
	files, err := createPendingScenarioFile(scenario, outputPath)
	if err != nil {
		return err
	}
	defer files.Discard()
	progress := a.startProgressBar("Shrinking")
	shrinkResult, err := shrink.MinimizeScenario(ctx, scenario, condition, progress.setFraction)
	progress.stopRendering()
	if err != nil {
		return err
	}
	if shrinkResult.IsBudgetExhausted {
		a.printNotices("the search budget is exhausted; shrinking the result again may make it smaller")
	}
	if outputPath == "" {
		return a.printText(shrinkResult.Text)
	}
	if err := files.WriteAndCommit(ctx, newTextWriter(shrinkResult.Text)); err != nil {
		return err
	}
	message := fmt.Sprintf("Wrote %s: %s of %s.",
		outputPath, format.GroupThousands(len(shrinkResult.Jobs)),
		format.FormatCount(shrinkResult.OriginalJobCount, "job"))
	return a.printText(joinLines(message) + formatJobTable(shrinkResult.Jobs))
}

// createPendingScenarioFile skips an empty path, and rejects an extension that would be opened as a trace.
func createPendingScenarioFile(source *scenarios.Scenario, path string) (export.PendingFiles, error) {
	if extension := filepath.Ext(path); extension != "" && !strings.EqualFold(extension, scenarioExtension) {
		return nil, fmt.Errorf("cannot write %s: a scenario's name ends in .toml", path)
	}
	return export.CreatePendingFiles(source, export.Target{Path: path, Extension: scenarioExtension})
}

func newTextWriter(content string) export.WriteFunc {
	return func(_ context.Context, w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func formatJobTable(jobs []config.Table) string {
	if len(jobs) == 0 || len(jobs) > maxPrintedJobs {
		return ""
	}
	var keys []string
	for _, field := range slices.Concat(jobs...) {
		if !slices.Contains(keys, field.Key) {
			keys = append(keys, field.Key)
		}
	}
	rows := [][]string{keys}
	for _, job := range jobs {
		row := make([]string, len(keys))
		for i, key := range keys {
			if job.Has(key) {
				row[i] = job.Get(key).FormatInline()
			}
		}
		rows = append(rows, row)
	}
	return "\n" + formatColumns(rows, 1)
}
