package sim_test

import (
	"regexp"
	"testing"

	"schedlab/sim"
)

func TestRecoveredPanicNamesPolicyTimeAndLine(t *testing.T) {
	core := sim.NewCore(sim.Setup{})
	core.SetPolicyName("faulty")
	core.AdvanceTo(90 * sim.Second)
	runPolicy := func(jobs []sim.Job) (err error) {
		defer core.RecoverPolicyPanic(&err)
		core.InjectJob(jobs[0])
		return nil
	}
	expected := regexp.MustCompile(`^policy faulty, at 1:30: panic at policy_test\.go:\d+: .*index out of range`)
	if err := runPolicy(nil); err == nil || !expected.MatchString(err.Error()) {
		t.Errorf("actual %v, expected a match of %s", err, expected)
	}
}
