package binding

import (
	"fmt"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// A batchPolicy is a script that defines schedule or rank, in one run of the batch machine.
type batchPolicy struct {
	pool  *instancePool[*batchScheduler]
	state *runState
}

func newBatchPolicy(loadedScript *script, function Function, args *spec.Args) sim.Policy {
	pool := newInstancePool(loadedScript, function, newBatchScheduler)
	if function.Name() == scoreSignature.Name {
		return newScorePolicy(pool)
	}
	return &batchPolicy{pool: pool, state: newRunState(args.Seed)}
}

// Clone implements sim.Policy.
func (p *batchPolicy) Clone() sim.Policy {
	return &batchPolicy{pool: p.pool, state: p.state.cloneState()}
}

// TracksNodes implements batch.NodeTracker.
func (p *batchPolicy) TracksNodes() bool { return p.pool.script.tracksNodes }

// LocateWakeup implements batch.WakeupSource.
func (p *batchPolicy) LocateWakeup() string {
	if callSite := p.state.wakeups.lastCallSite; callSite.IsValid() {
		return fmt.Sprintf("%s:%d", p.pool.script.path, callSite.Line)
	}
	return p.pool.script.path
}

// Pass implements batch.Policy.
func (p *batchPolicy) Pass(pass *batch.Pass) error {
	scheduler, err := p.pool.acquireInstance(pass.Sink())
	if err != nil {
		return err
	}
	defer p.pool.releaseInstance(scheduler)
	wakeups := &p.state.wakeups
	wakeups.removeExpired(pass.Now())
	scheduler.attachPass(p.state, pass)
	if scheduler.function.Name() == rankSignature.Name {
		return scheduler.backfillByRank()
	}
	if err := scheduler.callSchedule(); err != nil {
		return err
	}
	if err := scheduler.validateMemory(); err != nil {
		return err
	}
	// A drained machine receives no wake-up, so that a periodic timer does not extend the run after the last job.
	if len(wakeups.times) > 0 && !pass.IsDrained() {
		pass.ScheduleWakeup(wakeups.times[0])
	}
	if scheduler.hasDecision || len(pass.Events().Departures()) > 0 {
		wakeups.resetIdleBudget()
	} else if pass.Events().IsTimerPass() && !pass.Explainer().IsDryRun() {
		wakeups.chargeIdlePass(scheduler.function.StepCount())
	}
	return wakeups.checkIdleBudget()
}
