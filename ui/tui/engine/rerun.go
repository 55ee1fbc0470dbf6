package engine

import (
	"cmp"
	"fmt"
	"slices"

	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/format"
)

// Reload reads the scenario file and its policy files again. After an error, the last valid run remains open. A
// real-time engine submits Reload when a watched file changes.
type Reload struct{}

func (Reload) applyToController(c *controller) error {
	reloadedScenario, err := readScenario(c, c.document.getScenario().Name, c.document.settings)
	if err == nil {
		err = rerunFromStart(c, "Reloaded", func() error { return c.document.replaceScenario(reloadedScenario) })
	}
	c.document.hasReloadFailed = err != nil
	if err != nil {
		return fmt.Errorf("%w (showing the last valid run)", err)
	}
	return nil
}

// A baseline is the state before a rerun, with which the new start times are compared.
type baseline struct {
	now sim.Time
	// jobs has one list for each player.
	jobs [][]replay.JobTimes
}

// updateBaseline records the current state, unless the run has failed before the time of the previous baseline. After a
// failed edit, the corrected edit therefore returns to the original time.
func (d *document) updateBaseline() {
	if d.findRunError() != nil && d.session.Now() <= d.baseline.now && d.baseline.jobs != nil {
		return
	}
	d.baseline = baseline{now: d.session.Now()}
	for _, player := range d.session.Players() {
		d.baseline.jobs = append(d.baseline.jobs, slices.Clone(player.Jobs()))
	}
}

// rerunFromStart calls applyChange, which may affect the run from time 0, seeks back to the current time, and posts
// the differences after messagePrefix.
func rerunFromStart(c *controller, messagePrefix string, applyChange func() error) error {
	c.document.updateBaseline()
	if err := applyChange(); err != nil {
		return err
	}
	c.playback.isPlaying = false
	c.postStatus("")
	c.handleScenarioChange(c.document.baseline.now)
	if !c.seekTo(c.document.baseline.now) {
		return nil
	}
	c.refreshNarration()
	c.selection.selectFromScenario(c.document.getScenario(), c.selection.jobID)
	if c.document.findRunError() == nil && !c.message.IsError {
		c.postStatus(messagePrefix + ": " + c.document.describeBaselineChanges())
	}
	return nil
}

// describeBaselineChanges describes the changed start times of the main run or, if it has no changes, of the comparison
// run.
func (d *document) describeBaselineChanges() string {
	if description := d.describeStartChanges(d.session.Main, d.baseline.jobs[0]); description != "" {
		return description
	}
	if comparison := d.session.Comparison; comparison != nil && len(d.baseline.jobs) > 1 {
		if description := d.describeStartChanges(comparison, d.baseline.jobs[1]); description != "" {
			return "under " + comparison.Scenario().Policy.String() + ", " + description
		}
	}
	return "no start time has changed so far."
}

// describeStartChanges compares the start times in player, up to the current time, with previousJobs.
// It returns "" if they are equal.
func (d *document) describeStartChanges(player *replay.Player, previousJobs []replay.JobTimes) string {
	jobs := player.Jobs()
	changedCount, firstIndex := 0, 0
	firstTime := sim.Never
	for i, job := range jobs[:min(len(previousJobs), len(jobs))] {
		earlierStart := min(job.Start, previousJobs[i].Start)
		if job.Start == previousJobs[i].Start || earlierStart > d.session.Now() {
			continue
		}
		changedCount++
		if earlierStart < firstTime {
			firstIndex, firstTime = i, earlierStart
		}
	}
	if changedCount == 0 {
		return ""
	}
	formatStart := func(job replay.JobTimes) string {
		if job.Start == sim.Never {
			return "later"
		}
		return d.getClock().Format(job.Start)
	}
	return fmt.Sprintf("%s so far with a different start time. The first is %s: was %s, now %s.",
		format.FormatCount(changedCount, "job"), cmp.Or(findJobByIndex(player, firstIndex), &sim.Job{}).ID,
		formatStart(previousJobs[firstIndex]), formatStart(jobs[firstIndex]))
}

// findJobByIndex returns the job of player.Jobs()[jobIndex], or nil if its submit event is not found.
func findJobByIndex(player *replay.Player, jobIndex int) *sim.Job {
	return player.FindSubmittedJob(player.Jobs()[jobIndex].Submit,
		func(job *sim.Job) bool { return job.Index == jobIndex })
}
