package simtest

import (
	"errors"
	"fmt"
	"strings"

	"schedlab/sim"
)

const (
	panickingPolicyName = "simtest-panic"
	panicValue          = "deliberate panic"
)

// CheckPanicRecovery checks that a policy's panic becomes a sim.PolicyError with the policy's name, the simulated
// time and the panic value, and that a snapshot of the failed machine does not panic. It installs the result of
// subject.NewPanickingPolicy before the first step, and at several times during a run.
func CheckPanicRecovery(subject Subject) (err error) {
	if subject.NewPanickingPolicy == nil {
		return errors.New("the subject has no NewPanickingPolicy function")
	}
	defer reportEscapedPanic(&err)
	referenceRun, err := runReference(&subject)
	if err != nil {
		return err
	}
	const beforeFirstStep = -1
	for _, switchTime := range append([]sim.Time{beforeFirstStep}, referenceRun.listCheckpointTimes()...) {
		testRunner, err := newRunner(&subject, subject.Jobs)
		if err != nil {
			return err
		}
		if err := testRunner.runUntil(switchTime, nil); err != nil {
			return err
		}
		if testRunner.machine.Totals().FutureCount == 0 {
			break // With no further arrival, the machine need not call the policy again.
		}
		testRunner.nextCommandIndex = len(subject.Commands) // A command could replace the panicking policy.
		runErr := testRunner.machine.SetPolicy(panickingPolicyName, subject.NewPanickingPolicy(panicValue))
		if runErr == nil {
			runErr = testRunner.runToEnd(nil)
		}
		if err := checkPanicError(runErr, testRunner.machine.Now()); err != nil {
			return err
		}
		formatSnapshot(subject.BuildSnapshot(testRunner.machine, ""))
	}
	return nil
}

// checkPanicError checks runErr, which a machine returned at failureTime under the panicking policy.
func checkPanicError(runErr error, failureTime sim.Time) error {
	expectedTime := sim.Clock{}.Format(failureTime)
	policyErr, isPolicyError := errors.AsType[*sim.PolicyError](runErr)
	if isPolicyError && policyErr.Policy == panickingPolicyName && policyErr.FormattedTime == expectedTime &&
		strings.Contains(policyErr.Error(), panicValue) {
		return nil
	}
	return fmt.Errorf("error is %q, expected a *sim.PolicyError for policy %s, at %s, that contains %q",
		fmt.Sprint(runErr), panickingPolicyName, expectedTime, panicValue)
}
