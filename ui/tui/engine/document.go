package engine

import (
	"slices"
	"strings"
	"time"

	"schedlab/scenarios"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// maxPrefetchDuration is the time spent simulating ahead after each change, to find the end of the run.
const maxPrefetchDuration = 700 * time.Millisecond

// A document is the open session, with its relation to the files on disk.
type document struct {
	// session is nil until the first Open has succeeded.
	session  *replay.Session
	autosave replay.Autosave
	// settings are applied again when the file is reloaded.
	settings []scenarios.Setting
	// filePolicy is the initial policy in the file, which a restart overrides.
	filePolicy      string
	hasReloadFailed bool
	baseline        baseline
	// clockResolution is the resolution of the times in the most recent run state.
	clockResolution sim.Time
	// prefetchBudget is the remaining part of maxPrefetchDuration.
	prefetchBudget time.Duration
}

func (d *document) isOpen() bool { return d.session != nil }

func (d *document) getScenario() *scenarios.Scenario { return d.session.Scenario() }

func (d *document) getClock() sim.Clock {
	clock := d.getScenario().Model.Clock
	clock.Resolution = d.clockResolution
	return clock
}

func (d *document) isAtEnd() bool { return d.session.NextEventTime() == sim.Never }

// prefetchRun simulates ahead for one time slice.
func (d *document) prefetchRun(shouldStop replay.StopFunc) {
	d.prefetchBudget -= timeSlice
	if d.session.SimulateAhead(sim.Never, shouldStop) {
		d.prefetchBudget = 0
	}
}

// findRunError returns the error that stopped a run at or before the current time, or nil.
func (d *document) findRunError() error {
	for _, player := range d.session.Players() {
		if player.Err() != nil && d.session.Now() >= player.LastEventTime() {
			return player.Err()
		}
	}
	return nil
}

// estimateExtent extrapolates the end of an unfinished run from the fraction of jobs that have arrived and ended.
func (d *document) estimateExtent() frame.Extent {
	startTime := d.session.FirstEventTime()
	endTime, isFinal := d.session.LastEventTime()
	if totals := d.session.Main.FurthestRun().Machine.Totals(); !isFinal && totals.ArrivedCount > 0 {
		progress := float64(2*totals.ArrivedCount-totals.CountActive()) / float64(
			2*(totals.ArrivedCount+totals.FutureCount))
		endTime = startTime + sim.Time(min(float64(endTime-startTime)/min(progress, 0.98),
			float64(sim.MaxSimulationTime)))
	}
	return frame.Extent{
		Start:          startTime,
		SimulatedUntil: d.session.SimulatedUntil(),
		End:            max(endTime, d.session.Now(), startTime+1),
		IsFinal:        isFinal,
	}
}

// isRestarted reports whether a restart command has replaced the file's initial policy.
func (d *document) isRestarted() bool { return d.getScenario().Policy.String() != d.filePolicy }

// hasUserChanges reports whether the user has changed the simulation at or before untilTime.
func (d *document) hasUserChanges(untilTime sim.Time) bool {
	return d.isRestarted() || slices.ContainsFunc(d.getScenario().Events, func(event scenarios.Event) bool {
		return event.IsInteractive && !isCue(event) && event.At <= untilTime
	})
}

// listSettings returns the settings that open the scenario with its current initial policy.
func (d *document) listSettings() []scenarios.Setting {
	if !d.isRestarted() {
		return d.settings
	}
	otherSettings := slices.DeleteFunc(slices.Clone(d.settings), func(setting scenarios.Setting) bool {
		return strings.HasPrefix(strings.ToLower(setting.Key), "policy")
	})
	return append(otherSettings, scenarios.Setting{Key: "policy", Value: d.getScenario().Policy.String()})
}

// replaceScenario switches to reloadedScenario, and preserves the interactive commands and the policy of a restart.
func (d *document) replaceScenario(reloadedScenario *scenarios.Scenario) error {
	filePolicy := reloadedScenario.Policy.String()
	if d.isRestarted() {
		policy, err := reloadedScenario.BuildPolicy(d.getScenario().Policy.String())
		if err != nil {
			return err
		}
		reloadedScenario = reloadedScenario.WithPolicy(policy)
	}
	if err := d.session.ReloadScenario(reloadedScenario); err != nil {
		return err
	}
	d.filePolicy = filePolicy
	return nil
}
