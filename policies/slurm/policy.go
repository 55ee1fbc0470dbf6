package slurm

import (
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
)

// policy runs the main scheduler at each event and on a timer, and the backfill scheduler on a timer. It skips each
// timed run whose result cannot differ from the previous run's.
type policy struct {
	settings *site.Settings
	// controller is nil until the first pass.
	controller *controller
	// mainDueTime and backfillDueTime are the earliest times at which a timed run could start a job.
	mainDueTime, backfillDueTime sim.Time
	// scheduler contains only buffers between passes, and is not cloned.
	scheduler *scheduler
}

// Clone implements sim.Policy.
func (s *policy) Clone() sim.Policy {
	policyCopy := *s
	policyCopy.scheduler = nil
	if s.controller != nil {
		policyCopy.controller = s.controller.Clone()
	}
	return &policyCopy
}

// TracksNodes implements batch.NodeTracker. Only a machine with per-node state can suspend a job.
func (s *policy) TracksNodes() bool { return s.settings.Preemption.Type != site.PreemptNone }

// ResumesJobs implements batch.Resumer.
func (s *policy) ResumesJobs() {}

// SelectsNodes implements batch.NodeSelector.
func (s *policy) SelectsNodes() {}

// Pass implements batch.Policy. A dry run shows the result of a full main pass and a backfill cycle.
func (s *policy) Pass(pass *batch.Pass) error {
	if s.controller == nil {
		s.controller = newController(newCluster(*pass.Placer().Config(), s.settings))
	}
	if s.scheduler == nil {
		s.scheduler = newScheduler(s.controller)
	}
	slurmController, now := s.controller, pass.Now()
	isTimerPass := pass.Events().IsTimerPass()
	if slurmController.advancePeriod(now) || !isTimerPass {
		s.mainDueTime, s.backfillDueTime = now, now
	}
	slurmController.applyEvents(pass)
	if slurmController.priority.isOrderStale {
		slurmController.recomputePriorities()
	}
	if pass.Explainer().IsDryRun() {
		s.scheduler.explainQueue(pass)
		return nil
	}
	if len(slurmController.queue.entries) == 0 && !s.scheduler.hasGraceTimes() {
		return nil
	}
	s.scheduler.beginPass(pass)
	s.runSchedulers(now, isTimerPass)
	if wakeTime := s.findWakeTime(now); wakeTime < sim.MaxSimulationTime {
		pass.ScheduleWakeup(wakeTime)
	}
	return nil
}

func (s *policy) runSchedulers(now sim.Time, isTimerPass bool) {
	scheduler, mainSettings, backfillSettings := s.scheduler, &s.settings.Main, &s.settings.Backfill
	if scheduler.preemptAfterGraceTime() {
		isTimerPass, s.mainDueTime, s.backfillDueTime = false, now, now
	}
	isFullPass := now%mainSettings.Interval == 0 && s.mainDueTime <= now
	if mainSettings.Interval != sim.Never && (isFullPass || !isTimerPass) {
		previousCount := scheduler.startCount
		s.mainDueTime = scheduler.runMainScheduler(isFullPass)
		if scheduler.startCount > previousCount {
			s.backfillDueTime = now
		}
	}
	if backfillSettings.IsEnabled() && now%backfillSettings.Interval == 0 && s.backfillDueTime <= now {
		previousCount := scheduler.startCount
		s.backfillDueTime = scheduler.runBackfillScheduler()
		if scheduler.startCount > previousCount {
			s.mainDueTime, s.backfillDueTime = now, now
		}
	}
}

// findWakeTime returns the first timed run after now that could start a job.
func (s *policy) findWakeTime(now sim.Time) sim.Time {
	scheduler := s.scheduler
	changeTime := scheduler.findNextEligibleTime()
	if scheduler.findStartableEntry(0, nil) < 0 {
		s.mainDueTime, s.backfillDueTime = sim.Never, sim.Never
	} else {
		changeTime = min(changeTime, s.controller.findNextOrderChange())
	}
	s.mainDueTime, s.backfillDueTime = min(s.mainDueTime, changeTime), min(s.backfillDueTime, changeTime)
	wakeTime := min(scheduler.findNextGraceEnd(), findNextTick(s.mainDueTime, now, s.settings.Main.Interval))
	if s.settings.Backfill.IsEnabled() {
		wakeTime = min(wakeTime, findNextTick(s.backfillDueTime, now, s.settings.Backfill.Interval))
	}
	return wakeTime
}

// findNextTick returns the first multiple of interval that is at or after dueTime, and after now.
func findNextTick(dueTime, now, interval sim.Time) sim.Time {
	if dueTime >= sim.MaxSimulationTime || interval == sim.Never {
		return sim.Never
	}
	return max(dueTime, now+1).RoundUp(interval)
}
