// Minimal is schedlab with one additional policy for each machine. They are the examples of docs/architecture.md.
//
//	go run ./examples/minimal compare demo --policy easy --policy first-fit
package main

import (
	"os"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/ui/cli"
)

func main() { os.Exit(cli.Main(buildRegistry())) }

func buildRegistry() policies.Registry {
	return append(policies.Builtin(),
		newSpec("batch", "first-fit", "starts every job that fits, in queue order", firstFit{}),
		newSpec("tasks", "striped", "sends consecutive tasks to consecutive workers", striped{}),
		newSpec("timeshare", "lowest-nodes", "places each job on the lowest nodes", lowestNodes{}),
	)
}

func newSpec(model, name, summary string, policy sim.Policy) spec.Spec {
	return spec.Spec{
		Model: model, Name: name, Summary: summary,
		New: func(*spec.Args) (sim.Policy, error) { return policy, nil },
	}
}
