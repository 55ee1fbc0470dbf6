package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"schedlab/policies/spec"
	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/trace"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/ui/export"
)

const (
	defaultShardCount = 100
	// defaultMaxArraySize is Slurm's default MaxArraySize. Every index of a job array must be less than this value.
	defaultMaxArraySize = 1001
)

type compareFlags struct {
	*scenarioFlags
	chartFlags
	isJSON                                       bool
	seedCount, shardCount, maxArraySize          int
	axes, metrics                                []string
	sliceLength                                  string
	csvPath, plotPath, ganttPath, reportPath     string
	resultsDirectory, shardText, slurmScriptPath string
}

func (a *app) newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare SCENARIO",
		Short: "Compare policies and settings, over seeds or slices of a trace",
		Args:  requireArgCount(1, 1),
		Example: `  schedlab compare demo --policy fcfs --policy easy --seeds 20
  schedlab compare demo --policy fcfs --policy easy --vary generate.0.load=0.5,0.7,0.9 --plot wait.svg
  schedlab compare site.swf --policy easy --policy sjf --slices 7d --report study.html`,
	}
	flags := &compareFlags{scenarioFlags: a.addScenarioFlags(cmd)}
	flagSet := cmd.Flags()
	flagSet.Lookup("policy").Usage = "a policy to compare, as a `SPEC`; repeatable"
	flagSet.IntVar(&flags.seedCount, "seeds", 0, "repeat each run with `N` seeds, and report 95% confidence intervals")
	flagSet.StringVar(&flags.sliceLength, "slices", "", "split a trace into replications of this `LENGTH`, such as 7d")
	flagSet.StringArrayVar(&flags.axes, "vary", nil,
		"sweep a key over values, as `KEY=a,b,c`; policy.KEY is a policy parameter")
	flagSet.StringArrayVar(&flags.metrics, "metric", nil, "show the metric `M` first, and plot it; repeatable")
	flagSet.BoolVar(&flags.isJSON, "json", false, "print JSON: a list of runs")
	flagSet.StringVar(&flags.csvPath, "csv", "", "write a row for each run to `F.csv`")
	flagSet.StringVar(&flags.plotPath, "plot", "",
		"plot the metric against the varied value, or by policy, in `F.svg` or F.png")
	flagSet.StringVar(&flags.ganttPath, "gantt", "",
		"draw the Gantt charts of the rows side by side, in `F.svg` or F.png")
	flags.addChartFlags(cmd, "with --gantt, draw the state and the plan at time `T`; the tables cover whole runs")
	flagSet.BoolVar(&flags.isStacked, "stack", false, "with --gantt, draw the charts one above another")
	flagSet.StringVar(&flags.reportPath, "report", "", "write tables and plots to `F.html`")
	flagSet.StringVar(&flags.resultsDirectory, "results", "",
		"store each run's result in `DIR`, and simulate only the missing runs")
	flagSet.StringVar(&flags.shardText, "shard", "", "run only shard `I/N` of the study, into --results; I starts at 1")
	flagSet.StringVar(&flags.slurmScriptPath, "slurm", "",
		"write the study as a job array for sbatch to `F.sh`, instead of running it")
	flagSet.IntVar(&flags.shardCount, "shards", defaultShardCount, "the job array of --slurm has at most `N` tasks")
	flagSet.IntVar(&flags.maxArraySize, "max-array-size", defaultMaxArraySize,
		"the site's MaxArraySize, `N`; --slurm writes fewer tasks than that")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := flags.validateFlags(flagSet.Changed); err != nil {
			return err
		}
		policyStudy, err := a.openStudy(args[0], flags)
		switch {
		case err != nil:
			return err
		case flags.slurmScriptPath != "":
			return a.writeJobArray(cmd.Context(), policyStudy, flags)
		case flags.shardText != "":
			err = a.runShard(cmd.Context(), policyStudy, flags)
		default:
			err = a.runComparison(cmd.Context(), policyStudy, flags)
		}
		return cmp.Or(err, policyStudy.JoinRowErrors())
	}
	return cmd
}

func (f *compareFlags) validateFlags(isSet func(flag string) bool) error {
	switch {
	case isSet("seeds") && f.seedCount < 1:
		return fmt.Errorf("--seeds: %d is not a seed count; it must be at least 1", f.seedCount)
	case f.ganttPath == "" && (isSet("until") || isSet("stack")):
		return errors.New("--until and --stack require --gantt")
	case f.shardCount < 1:
		return fmt.Errorf("--shards: %d is not a task count; it must be at least 1", f.shardCount)
	case isSet("max-array-size") && f.slurmScriptPath == "":
		return errors.New("--max-array-size requires --slurm")
	case f.maxArraySize < 2:
		return fmt.Errorf("--max-array-size: %d allows no task; it must be at least 2", f.maxArraySize)
	case isSet("shards") && f.shardCount >= f.maxArraySize:
		return fmt.Errorf("--shards: sbatch rejects %d tasks under MaxArraySize=%d; use at most %d, "+
			"or give the site's value with --max-array-size", f.shardCount, f.maxArraySize, f.maxArraySize-1)
	case isSet("shards") && f.slurmScriptPath == "":
		return errors.New("--shards is the size of the job array of --slurm; to run one shard, use --shard I/N")
	case f.shardText != "" && f.slurmScriptPath != "":
		return errors.New("--slurm and --shard are mutually exclusive: the job array assigns each task its shard")
	case (f.shardText != "" || f.slurmScriptPath != "") && f.resultsDirectory == "":
		return errors.New("shards require a directory for their results; add --results DIR")
	}
	return nil
}

func (f *compareFlags) buildPlan() (study.Plan, error) {
	plan := study.Plan{Policies: f.policies, SeedCount: f.seedCount}
	if f.sliceLength != "" {
		sliceLength, err := sim.ParseTime(f.sliceLength)
		if err != nil {
			return plan, fmt.Errorf("--slices: %w", err)
		}
		if sliceLength == 0 {
			return plan, errors.New("--slices: the length must be above 0, as in 7d")
		}
		plan.SliceLength = sliceLength
	}
	for _, axisText := range f.axes {
		axis, err := study.ParseAxis(axisText)
		if err != nil {
			return plan, err
		}
		plan.Axes = append(plan.Axes, axis)
	}
	return plan, nil
}

// openStudy opens the scenario name with the first value of each axis, because the scenario may be incomplete without
// these values.
func (a *app) openStudy(name string, flags *compareFlags) (*study.Study, error) {
	plan, err := flags.buildPlan()
	if err != nil {
		return nil, err
	}
	flagSettings, err := flags.buildSettings()
	if err != nil {
		return nil, err
	}
	var settings []scenarios.Setting
	for _, setting := range flagSettings {
		if _, isParam := study.ParsePolicyParam(setting.Key); isParam {
			plan.Params = append(plan.Params, setting)
		} else {
			settings = append(settings, setting)
		}
	}
	for _, axis := range plan.Axes {
		if _, isParam := study.ParsePolicyParam(axis.Key); !isParam {
			settings = append(settings, axis.BuildSetting(0))
		}
	}
	baseScenario, err := a.openStudyBase(name, settings, plan.Policies)
	if err != nil {
		return nil, err
	}
	a.printNotices(baseScenario.Notices...)
	policyStudy, err := study.New(baseScenario, plan)
	if err != nil {
		return nil, err
	}
	if rowCount := len(policyStudy.Rows()); flags.ganttPath != "" && rowCount > export.MaxGanttCharts {
		return nil, fmt.Errorf("--gantt: the study has %s, and the limit is %d charts",
			format.FormatCount(rowCount, "row"), export.MaxGanttCharts)
	}
	return policyStudy, policyStudy.CheckMetrics(flags.metrics)
}

// openStudyBase opens the scenario under the first of policyTexts that has no error in its script.
func (a *app) openStudyBase(
	name string, settings []scenarios.Setting, policyTexts []string,
) (*scenarios.Scenario, error) {
	baseScenario, err := scenarios.Open(name, a.registry, settings...)
	if _, isInScript := errors.AsType[*spec.SourceError](err); isInScript && len(policyTexts) > 1 {
		nextPolicy := scenarios.Setting{Key: "policy", Value: policyTexts[1], Source: "--policy"}
		return a.openStudyBase(name, append(settings, nextPolicy), policyTexts[1:])
	}
	return baseScenario, err
}

func (c console) runReplications(
	ctx context.Context, policyStudy *study.Study, replications []*study.Replication, resultsDirectory string,
) (err error) {
	var store *study.Store
	if resultsDirectory != "" {
		store, err = study.OpenStore(resultsDirectory)
		if err != nil {
			return err
		}
	}
	progress := c.startProgressBar(format.FormatCount(len(replications), "run"))
	err = policyStudy.RunReplications(ctx, replications, store, progress.setFraction)
	progress.stopRendering()
	c.printNotices(policyStudy.Notices...)
	if store == nil || err != nil {
		return err
	}
	cachedCount := 0
	for _, replication := range replications {
		if replication.IsCached {
			cachedCount++
		}
	}
	c.printNotices(fmt.Sprintf("simulated %s, and found %s in %s",
		format.FormatCount(len(replications)-cachedCount, "run"), format.GroupThousands(cachedCount), resultsDirectory))
	return nil
}

// selectMetrics returns the requested metrics, padded with default metrics to the default count.
func selectMetrics(policyStudy *study.Study, requestedMetrics []string) []string {
	metrics := slices.Clone(requestedMetrics)
	defaultMetrics := policyStudy.SelectDefaultMetrics()
	for _, metricName := range defaultMetrics {
		if !slices.Contains(metrics, metricName) {
			metrics = append(metrics, metricName)
		}
	}
	return metrics[:max(len(requestedMetrics), len(defaultMetrics))]
}

func (a *app) runComparison(ctx context.Context, policyStudy *study.Study, flags *compareFlags) error {
	chartOptions, err := flags.parseChartOptions(policyStudy.Scenario)
	if err != nil {
		return err
	}
	// --results is omitted so that a report is identical with and without stored results.
	comparison := export.Comparison{Study: policyStudy, Command: formatCommandLine("results"), Chart: chartOptions}
	var targets []export.Target
	var writers []export.WriteFunc
	addOutput := func(path, extension string, writeOutput func(export.Comparison, context.Context, io.Writer) error) {
		if path != "" {
			targets = append(targets, export.Target{Path: path, Extension: extension})
			writeContent := func(ctx context.Context, w io.Writer) error { return writeOutput(comparison, ctx, w) }
			if extension == export.PNGExtension {
				writeContent = export.NewImageWriter(path, writeContent)
			}
			writers = append(writers, writeContent)
		}
	}
	addOutput(flags.csvPath, ".csv", export.Comparison.WriteCSV)
	addOutput(flags.plotPath, export.SelectImageExtension(flags.plotPath), export.Comparison.WritePlot)
	addOutput(flags.ganttPath, export.SelectImageExtension(flags.ganttPath), export.Comparison.WriteGanttCharts)
	addOutput(flags.reportPath, ".html", export.Comparison.WriteReport)
	files, err := export.CreatePendingFiles(policyStudy.Scenario, targets...)
	if err != nil {
		return err
	}
	defer files.Discard()
	if err := a.runReplications(ctx, policyStudy, policyStudy.Runs, flags.resultsDirectory); err != nil {
		return err
	}
	comparison.Metrics = selectMetrics(policyStudy, flags.metrics)
	if err := files.WriteAndCommit(ctx, writers...); err != nil {
		return err
	}
	if flags.isJSON {
		return export.WriteRunsJSON(a.stdout, policyStudy, policyStudy.Runs)
	}
	ganttLines, err := formatGanttLines(ctx, policyStudy)
	if err != nil {
		return err
	}
	return a.printText(a.formatComparison(policyStudy, comparison.Metrics, max(len(flags.metrics), 1)) + ganttLines)
}

// runShard runs the replications of flags.shardText. It ignores the output flags, so that every shard accepts the
// command line of the whole study.
func (a *app) runShard(ctx context.Context, policyStudy *study.Study, flags *compareFlags) error {
	shard, err := study.ParseShard(flags.shardText)
	if err != nil {
		return err
	}
	replications := policyStudy.SelectShard(shard)
	if err := a.runReplications(ctx, policyStudy, replications, flags.resultsDirectory); err != nil {
		return err
	}
	if flags.isJSON {
		return export.WriteRunsJSON(a.stdout, policyStudy, replications)
	}
	return a.printText(fmt.Sprintf(
		"Shard %s is complete: %s of %s. Without --shard, the same command merges the results and writes the files.\n",
		flags.shardText, format.GroupThousands(len(replications)), format.FormatCount(len(policyStudy.Runs), "run")))
}

func (a *app) writeJobArray(ctx context.Context, policyStudy *study.Study, flags *compareFlags) error {
	fileInfo, err := os.Stat(policyStudy.Scenario.TracePath)
	if policyStudy.Scenario.TracePath == trace.StdinPath || err == nil && !fileInfo.Mode().IsRegular() {
		return errors.New("--slurm: a cluster cannot read a trace from a pipe; save it to a file first")
	}
	workingDirectory, directoryErr := os.Getwd()
	program, programErr := os.Executable()
	if err := errors.Join(directoryErr, programErr); err != nil {
		return err
	}
	jobArray := export.SlurmJobArray{
		TaskCount:        min(flags.shardCount, flags.maxArraySize-1, len(policyStudy.Runs)),
		WorkingDirectory: workingDirectory,
		Program:          program,
		Args:             listArgsWithout("slurm", "shards", "max-array-size"),
	}
	files, err := export.CreatePendingFiles(policyStudy.Scenario,
		export.Target{Path: flags.slurmScriptPath, Extension: ".sh"})
	if err != nil {
		return err
	}
	defer files.Discard()
	if err := files.WriteAndCommit(ctx, jobArray.WriteScript); err != nil {
		return err
	}
	a.printNotices(fmt.Sprintf("%s in %s; run and merge them with: sbatch --wait %s && sh %[3]s",
		format.FormatCount(len(policyStudy.Runs), "run"), format.FormatCount(jobArray.TaskCount, "task"),
		export.QuoteShellArguments(flags.slurmScriptPath)))
	return nil
}
