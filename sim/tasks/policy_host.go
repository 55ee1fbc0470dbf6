package tasks

import (
	"errors"

	"schedlab/sim"
)

// A policyHost stores the current policy, its rules and traits, and its random stream.
type policyHost struct {
	policy Policy
	rules  Rules
	traits Traits
	rng    sim.Rand
	// observer equals policy if policy implements Observer, and is nil otherwise.
	observer Observer
	// wakeTime is the earliest time passed to PolicyContext.ScheduleWakeup, or sim.Never.
	wakeTime sim.Time
	// idleWakeUpCount is the number of consecutive steps whose only cause was wakeTime.
	idleWakeUpCount int
	// err is the first error of the run. Once it is set, the machine processes no more events.
	err error
}

func (h *policyHost) setPolicy(policy Policy) {
	h.policy = policy
	h.observer, _ = policy.(Observer)
}

// recordError stores err, unless an earlier error is stored.
func (h *policyHost) recordError(err error) {
	if h.err == nil {
		h.err = err
	}
}

// Clone returns an independent copy. If the policy's Clone fails, the copy stores that error, wrapped by core.
func (h *policyHost) Clone(core *sim.Core) policyHost {
	hostCopy := *h
	if h.policy != nil {
		hostCopy.recordError(hostCopy.replacePolicyWithClone(core))
	}
	return hostCopy
}

func (h *policyHost) replacePolicyWithClone(core *sim.Core) (err error) {
	defer core.RecoverPolicyPanic(&err)
	policyClone, ok := h.policy.Clone().(Policy)
	if !ok {
		return core.WrapPolicyError(errors.New("the result of Clone does not implement tasks.Policy"))
	}
	h.setPolicy(policyClone)
	return nil
}

// readDeclarations returns the rules and traits of a policy that is not installed yet. A panic is reported under
// policyName; core is a copy, so the name of the current policy is unchanged.
func readDeclarations(
	core sim.Core, policyName string, policy Policy, config *Config,
) (rules Rules, traits Traits, err error) {
	core.SetPolicyName(policyName)
	defer core.RecoverPolicyPanic(&err)
	rules = policy.Rules()
	rules.CopyCount = max(rules.CopyCount, 1)
	if traitProvider, ok := policy.(TraitProvider); ok {
		traits = traitProvider.Traits()
	}
	if validator, ok := policy.(ConfigValidator); ok {
		if err := validator.ValidateConfig(config); err != nil {
			return rules, traits, sim.RejectCommand("%s: %v", policyName, err)
		}
	}
	return rules, traits, nil
}
