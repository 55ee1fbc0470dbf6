package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/ui/export"
)

// chartFlags are the flags that select the time range and the layout of --gantt.
type chartFlags struct {
	fromText, untilText string
	isStacked           bool
	// hasGanttFlag reports whether --gantt is set.
	hasGanttFlag func() bool
}

func (f *chartFlags) addChartFlags(cmd *cobra.Command, untilUsage string) {
	cmd.Flags().StringVar(&f.untilText, "until", "", untilUsage)
	cmd.Flags().StringVar(&f.fromText, "from", "", "with --gantt, begin the chart at time `T`")
	f.hasGanttFlag = func() bool { return cmd.Flags().Changed("gantt") }
}

// parseChartOptions parses --from and --until with the clock of scenario.
func (f *chartFlags) parseChartOptions(scenario *scenarios.Scenario) (options export.ChartOptions, err error) {
	options.IsStacked = f.isStacked
	options.Until, err = parseTimeFlag(scenario, "--until", f.untilText)
	if err != nil || f.fromText == "" {
		return options, err
	}
	options.From, err = parseTimeFlag(scenario, "--from", f.fromText)
	switch {
	case err != nil:
	case !f.hasGanttFlag():
		err = errors.New("--from requires --gantt; trace.from selects jobs by time")
	case options.From > options.Until:
		err = fmt.Errorf("--from %s is after --until %s", f.fromText, f.untilText)
	}
	return options, err
}
