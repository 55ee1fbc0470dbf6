package framework_test

import (
	"context"
	"fmt"

	"schedlab/policies"
	"schedlab/policies/placement"
	"schedlab/policies/placement/framework"
	"schedlab/policies/spec"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// antiAffinity excludes the nodes that already run a job of the pod's user.
type antiAffinity struct{}

func (antiAffinity) Name() string { return "running a job of the same user" }

func (antiAffinity) Accepts(pod *placement.Pod, node *placement.Node) bool {
	for _, task := range node.Tasks {
		if task.Job.User() == pod.Job.User() {
			return false
		}
	}
	return true
}

// highestIndex scores each node by its index.
type highestIndex struct{}

func (highestIndex) Name() string { return "index" }

func (highestIndex) Cacheable() {}

func (highestIndex) Score(_ *placement.Pod, node *placement.Node) float64 { return float64(node.Index) }

func Example() {
	registry := append(policies.Builtin(), spec.Spec{
		Name: "replicas", Model: "batch", Summary: "one job of a user on each node",
		New: func(*spec.Args) (sim.Policy, error) {
			schedulerConfig := framework.NewConfig(highestIndex{})
			schedulerConfig.Filters = append(schedulerConfig.Filters, antiAffinity{})
			return framework.New(schedulerConfig), nil
		},
	})
	scenario, err := scenarios.Parse(`
policy = "replicas"
machine = { nodes = 2, cpus = 8 }
generate = [{ count = 3, every = 0, user = "web", cpus = 1, runtime = 60 }]`, config.Source{}, registry)
	if err != nil {
		panic(err)
	}
	var outcomes sim.Outcomes
	if _, err := scenario.Simulate(context.Background(), sim.Never, &outcomes); err != nil {
		panic(err)
	}
	for _, outcome := range outcomes {
		fmt.Println("job", outcome.Job.ID, "starts at", outcome.Start, "on node", outcome.Lanes)
	}
	// Output:
	// job 1 starts at 0s on node 1
	// job 2 starts at 0s on node 0
	// job 3 starts at 1m on node 1
}
