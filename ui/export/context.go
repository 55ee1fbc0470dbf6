package export

import (
	"bufio"
	"fmt"
	"io"

	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A runInfo is a run that is being exported, with the layout of its machine.
type runInfo struct {
	run    *scenarios.Run
	layout sim.Layout
}

func newRunInfo(run *scenarios.Run) runInfo { return runInfo{run: run, layout: run.Machine.Layout()} }

func (r runInfo) getClock() sim.Clock { return r.run.Scenario.Model.Clock }

// listPolicySwitches returns the policy switches up to the run's current time.
func (r runInfo) listPolicySwitches() []scenarios.Event {
	return study.ListPolicySwitches(r.run.Scenario, r.run.Now())
}

func (r runInfo) formatPolicySequence() string {
	return study.FormatPolicySequence(r.run.Scenario, r.run.Now())
}

// formatSubtitle summarizes the run, as in "easy on 16 nodes, 60 jobs".
func (r runInfo) formatSubtitle() string {
	subtitle := fmt.Sprintf("%s on %s, %s", r.formatPolicySequence(),
		format.FormatCount(r.layout.Capacity(), r.layout.Unit),
		format.FormatCount(r.run.Machine.Totals().ArrivedCount, "job"))
	if r.run.NextEventTime() != sim.Never {
		subtitle += " by " + r.getClock().Format(r.run.Now())
	}
	return subtitle
}

// An exportContext is the input and the output of one exporter.
type exportContext struct {
	runInfo
	writer        *bufio.Writer
	path, command string
	chartOptions  ChartOptions
	// abortRun stops the simulation. The export returns the first error passed to abortRun.
	abortRun func(error)
}

// writeString writes text. It ignores errors: a failed write calls abortRun, and the final Flush also fails.
func (c *exportContext) writeString(text string) { _, _ = c.writer.WriteString(text) }

// An abortingWriter calls abortRun when a write fails, so that a long run stops immediately.
type abortingWriter struct {
	writer   io.Writer
	abortRun func(error)
}

func (w abortingWriter) Write(content []byte) (int, error) {
	byteCount, err := w.writer.Write(content)
	if err != nil {
		w.abortRun(err)
	}
	return byteCount, err
}
