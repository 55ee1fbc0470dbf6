package machines

import (
	"fmt"

	"schedlab/policies"
	"schedlab/policies/cpu"
	"schedlab/policies/spec"
	"schedlab/scenarios/config"
	"schedlab/sim/runqueue"
	"schedlab/sim/timeshare"
)

// readScheduler parses rawValue as a policy of the cpu machine, and returns the corresponding
// timeshare.Config.NewScheduler.
func readScheduler(rawValue config.Value) (func(seed uint64) runqueue.Queue, error) {
	policyText, err := rawValue.ParseString()
	if err != nil {
		return nil, err
	}
	registry := policies.Registry(cpu.Specs())
	buildQueue := func(seed uint64) (runqueue.Queue, error) {
		policy, err := registry.BuildPolicy(policyText, spec.Env{Model: cpuKind{}.Name(), Seed: seed})
		if err != nil {
			return nil, err
		}
		instance, err := policy.NewInstance()
		queue, _ := instance.(runqueue.Queue)
		return queue, err
	}
	queue, err := buildQueue(0)
	if err != nil {
		return nil, err
	}
	if err := timeshare.CheckScheduler(queue); err != nil {
		return nil, fmt.Errorf("%s cannot schedule a node: %w; use rr, mlfq, lottery, stride, cfs or eevdf",
			policyText, err)
	}
	return func(seed uint64) runqueue.Queue {
		queue, _ := buildQueue(seed) // The parameters were validated above, and do not depend on the seed.
		return queue
	}, nil
}
