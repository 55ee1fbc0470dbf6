package slurm

import (
	"schedlab/sim"
	"schedlab/sim/batch"
)

// A pollingPolicy runs each timed pass, even if its result cannot have changed.
type pollingPolicy struct {
	*policy
	endTime sim.Time
}

// NewPollingPolicy returns instance, which must be a slurm policy, with a pass every second up to endTime.
func NewPollingPolicy(instance sim.Policy, endTime sim.Time) sim.Policy {
	return pollingPolicy{instance.(*policy), endTime}
}

func (s pollingPolicy) Clone() sim.Policy { return NewPollingPolicy(s.policy.Clone(), s.endTime) }

func (s pollingPolicy) Pass(pass *batch.Pass) error {
	if pass.Now() < s.endTime {
		pass.ScheduleWakeup(pass.Now() + sim.Second)
	}
	s.mainDueTime, s.backfillDueTime = 0, 0
	return s.policy.Pass(pass)
}
