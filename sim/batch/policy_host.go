package batch

import (
	"errors"

	"schedlab/sim"
)

// MaxIdlePasses is the number of consecutive passes, with no running or future job, after which a run is stopped.
const MaxIdlePasses = 100_000

// policyHost stores the policy and its wake-up request, and calls its optional hooks.
type policyHost struct {
	policy Policy
	// wakeTime is the earliest time that the last pass requested with ScheduleWakeup, or Never.
	wakeTime      sim.Time
	idlePassCount int
	// These fields cache the results of the policy's hooks.
	canPreempt, resumesJobs, replaysTrace, isGreedyByArrival bool
	// lastProfileVersion is that of the cluster state at the last pass.
	lastProfileVersion int
}

func (h *policyHost) setPolicy(policy Policy) {
	h.policy = policy
	preemptivePolicy, isPreemptive := policy.(PreemptivePolicy)
	h.canPreempt = isPreemptive && preemptivePolicy.CanPreempt()
	_, h.resumesJobs = policy.(Resumer)
	_, h.replaysTrace = policy.(TraceReplayer)
	greedyPolicy, isGreedy := policy.(Greedy)
	h.isGreedyByArrival = isGreedy && greedyPolicy.IsGreedyByArrival()
}

// requiresWholeNodes reports whether the policy rejects SharedNodes.
func (h *policyHost) requiresWholeNodes() bool {
	validator, isValidator := h.policy.(FeatureValidator)
	return isValidator && validator.ValidateFeature(SharedNodes) != nil
}

// cloneHost returns an independent copy. If the policy cannot be cloned, every pass of the copy returns the error.
func (h *policyHost) cloneHost() policyHost {
	clonedHost := *h
	if h.policy == nil {
		return clonedHost
	}
	err := catchPanic(func() error {
		var isPolicy bool
		clonedHost.policy, isPolicy = h.policy.Clone().(Policy)
		if !isPolicy {
			return errors.New("its Clone method did not return a batch.Policy")
		}
		return nil
	})
	if err != nil {
		clonedHost.policy = failedPolicy{err}
	}
	return clonedHost
}

func (h *policyHost) isStalled() bool { return h.idlePassCount >= MaxIdlePasses }

// sizeToMinimum returns job at the minimum size with which the policy would start it.
func (h *policyHost) sizeToMinimum(job *Job, config *Config) *Job {
	if sizer, ok := h.policy.(Sizer); ok {
		return job.withSize(sizer.ComputeMinSize(job), config)
	}
	return job
}

// getOrder returns the policy's queue order, or nil for arrival order.
func (h *policyHost) getOrder() Order {
	if orderer, ok := h.policy.(Orderer); ok {
		return orderer.Order()
	}
	return nil
}

// collectMetrics returns the policy's own metrics, or a sim.PanicError.
func (h *policyHost) collectMetrics() (metrics sim.Metrics, err error) {
	if provider, ok := h.policy.(MetricsProvider); ok {
		err = catchPanic(func() error {
			metrics = provider.Metrics()
			return nil
		})
	}
	return metrics, err
}

// locateWakeup returns the source location of the policy's wake-up request, or a sim.PanicError.
func (h *policyHost) locateWakeup() (location string, err error) {
	if wakeupSource, ok := h.policy.(WakeupSource); ok {
		err = catchPanic(func() error {
			location = wakeupSource.LocateWakeup()
			return nil
		})
	}
	return location, err
}

// validateFeatures rejects the current command if policy, which is named policyName, does not support all features.
func validateFeatures(core *sim.Core, policyName string, policy Policy, features ...Feature) error {
	validator, ok := policy.(FeatureValidator)
	if !ok {
		return nil
	}
	var rejectionErr error
	err := catchPanic(func() error {
		for i := 0; i < len(features) && rejectionErr == nil; i++ {
			rejectionErr = validator.ValidateFeature(features[i])
		}
		return nil
	})
	switch {
	case err != nil:
		// The policy may not be the current one yet, so core.WrapPolicyError could report the wrong name.
		return &sim.PolicyError{Policy: policyName, FormattedTime: core.Clock.Format(core.Now()), Err: err}
	case rejectionErr != nil:
		return sim.RejectCommand("policy %s: %v", policyName, rejectionErr)
	}
	return nil
}

// catchPanic returns the result of callHook, or a sim.PanicError if it panics.
func catchPanic(callHook func() error) (err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = sim.NewPanicError(panicValue)
		}
	}()
	return callHook()
}

// A failedPolicy replaces a policy whose Clone method failed.
type failedPolicy struct{ err error }

func (f failedPolicy) Clone() sim.Policy { return f }

func (f failedPolicy) Pass(*Pass) error { return f.err }
