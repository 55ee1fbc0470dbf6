package simtest

import (
	"fmt"
	"slices"

	"schedlab/sim"
)

// perturbationFactors scale the actual runtimes. A factor below 1 detects a policy that prioritizes short jobs, and a
// factor above 1 detects a policy that prioritizes long jobs or tests whether a job fits.
var perturbationFactors = []float64{1.0 / 8, 8}

// CheckRuntimeIndependence checks that the policy's decisions do not depend on actual runtimes that it cannot have
// observed. For several cutoff times, it changes the runtimes of the jobs that are unfinished at the cutoff, and
// requires the history up to the cutoff to be unchanged. It accepts any policy if subject.IsOracle is true.
func CheckRuntimeIndependence(subject Subject) (err error) {
	if subject.IsOracle {
		return nil
	}
	defer reportEscapedPanic(&err)
	referenceRun, err := runReference(&subject)
	if err != nil {
		return err
	}
	for _, cutoffTime := range referenceRun.listCheckpointTimes() {
		expectedHistory, events, err := recordScheduleUntil(&subject, subject.Jobs, cutoffTime)
		if err != nil {
			return err
		}
		for _, factor := range perturbationFactors {
			description := fmt.Sprintf("policy %s is not declared an oracle, but scaling the runtimes of the jobs "+
				"unfinished at %v by %g changed the schedule before that time", subject.PolicyName, cutoffTime, factor)
			actualHistory, _, err := recordScheduleUntil(&subject, perturbJobs(&subject, events, factor), cutoffTime)
			if err != nil {
				return fmt.Errorf("%s: %w", description, err)
			}
			if err := compareLines(description, actualHistory, expectedHistory); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordScheduleUntil simulates jobs up to cutoffTime. It returns the history with the open spans, and the events.
func recordScheduleUntil(subject *Subject, jobs []sim.Job, cutoffTime sim.Time) ([]string, []sim.Event, error) {
	testRunner, err := newRunner(subject, jobs)
	if err != nil {
		return nil, nil, err
	}
	testRunner.omitsReasonText = true
	if err := testRunner.runUntil(cutoffTime, nil); err != nil {
		return nil, nil, err
	}
	testRunner.machine.AdvanceTo(cutoffTime)
	return slices.Concat(testRunner.history, formatOpenSpans(testRunner.machine)), testRunner.events, nil
}

// perturbJobs returns a copy of the workload in which factor scales each runtime that cannot have affected events.
// A job that has started is only lengthened, because a shorter runtime might already have elapsed.
func perturbJobs(subject *Subject, events []sim.Event, factor float64) []sim.Job {
	hasStarted, hasEnded := map[string]bool{}, map[string]bool{}
	for _, event := range events {
		if event.IsStart() {
			hasStarted[event.Job.ID] = true
		} else if event.Kind == sim.Ended {
			hasEnded[event.Job.ID] = true
		}
	}
	canPerturbRunning := subject.IsRuntimeHiddenWhileRunning && factor > 1
	jobs := slices.Clone(subject.Jobs)
	for i := range jobs {
		job := &jobs[i]
		switch {
		case hasEnded[job.ID] || hasStarted[job.ID] && !canPerturbRunning:
		case subject.PerturbRuntime != nil:
			subject.PerturbRuntime(job, factor)
		default:
			job.Runtime = max(sim.Time(float64(job.Runtime)*factor), sim.Microsecond)
		}
	}
	return jobs
}
