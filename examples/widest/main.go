// Widest is schedlab with one more policy, written in Go. It needs only public packages, so it can
// be copied to a module of its own. With no arguments, it opens the workbench under that policy:
//
//	go run ./examples/widest
//	go run ./examples/widest diff demo --policy easy --policy widest:patience=10m
package main

import (
	"fmt"
	"os"
	"slices"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/ui/cli"
)

func main() {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--policy", widestSpec.Name)
	}
	os.Exit(cli.Main(append(policies.Builtin(), widestSpec)))
}

// widestSpec declares the policy. The list, completion, the picker and error messages derive from it.
var widestSpec = spec.Spec{
	Name: "widest", Model: "batch",
	Summary: "starts the largest jobs that fit, and reserves for the oldest after a timeout",
	Params: []spec.Param{
		{Name: "patience", Default: "30m", Help: "the wait after which the oldest job gets a reservation"},
	},
	New: func(args *spec.Args) (sim.Policy, error) { return widest{args.Time("patience", 0)}, nil },
}

type widest struct{ timeout sim.Time }

var _ batch.Policy = widest{}

// Clone must copy whatever a pass changes, because rewinding and dry runs use clones.
// This policy has no mutable state.
func (w widest) Clone() sim.Policy { return w }

// Pass runs whenever jobs arrive or end.
func (w widest) Pass(p *batch.Pass) error {
	jobs := slices.Collect(p.Queue())
	for len(jobs) > 0 && p.Now()-jobs[0].Submit() >= w.timeout {
		oldest := jobs[0]
		jobs = jobs[1:]
		if !p.Fits(oldest) {
			p.Reserve(p.Earliest(oldest))
			break
		}
		text := fmt.Sprintf("it has waited for %v or more", w.timeout)
		p.StartBecause(oldest, sim.Words{Code: "patience", Text: text})
	}
	slices.SortStableFunc(jobs, func(a, b *batch.Job) int { return b.Nodes() - a.Nodes() })
	for _, job := range jobs {
		// Fits records why a job does not fit, so reasons, windows and stepping need no code here.
		if p.Fits(job) {
			p.Start(job)
		}
	}
	return nil
}
