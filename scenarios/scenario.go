// Package scenarios loads scenario files, and runs them.
//
// A Scenario is immutable, so concurrent runs may share it; its With methods return modified copies.
// A Run simulates it forward. Package replay adds history and seeking.
package scenarios

import (
	"slices"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/scenarios/analysis/theory"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// A Scenario is a machine, its jobs, an initial policy and a list of timed commands.
type Scenario struct {
	Origin
	JobSet

	Title, About string
	Seed         uint64
	Warmup       sim.Time
	Model        *machines.Model
	Policy       policies.ConfiguredPolicy
	// SharesByUser contains the shares of each [user.NAME] table.
	SharesByUser map[string]float64
	// Events is sorted by time.
	Events       []Event
	Expectations []Expectation
	// Exercise is nil unless the scenario is a question sheet or an answer key.
	Exercise *ExerciseInfo
	// Notices contains the non-fatal warnings about the input.
	Notices   []string
	Recording Recording

	predictor *theory.Predictor
}

// An Origin is the input from which a scenario was loaded.
type Origin struct {
	// Name is the path or the lesson name that was opened.
	Name string
	// Path is the scenario file, and TracePath the trace file. Either may be empty.
	Path, TracePath string
	// Document is the parsed file, with the settings applied.
	Document config.Value
	Registry policies.Registry

	files *fileReader
	// documentBeforeSettings is Document as parsed, before the settings were applied.
	documentBeforeSettings config.Value
}

// DependsOnSeed reports whether another seed could produce a different run.
func (s *Scenario) DependsOnSeed() bool {
	return s.Model.DependsOnSeed || s.hasRandomJobs() ||
		s.hasPolicyWith(func(policy *spec.Spec) bool { return policy.DependsOnSeed })
}

// CanPrint reports whether a run may emit lines for a PrintBuffer. Attaching a sink slows the simulation.
func (s *Scenario) CanPrint() bool {
	return s.hasPolicyWith(func(policy *spec.Spec) bool { return policy.CanPrint })
}

// hasPolicyWith reports whether hasTrait is true for the initial policy, or for the policy of any switch event.
func (s *Scenario) hasPolicyWith(hasTrait func(*spec.Spec) bool) bool {
	return hasTrait(s.Policy.Spec) || slices.ContainsFunc(s.Events, func(event Event) bool {
		effect, isSwitch := event.Effect.(command.SwitchPolicy)
		return isSwitch && hasTrait(effect.Policy.Spec)
	})
}

// WithPolicy returns a copy of s whose initial policy is policy.
func (s *Scenario) WithPolicy(policy policies.ConfiguredPolicy) *Scenario {
	clonedScenario := *s
	clonedScenario.Policy = policy
	clonedScenario.Document.Table = s.Document.Table.With("policy", config.NewString(policy.String()))
	return &clonedScenario
}

// WithJobs returns a copy of s whose workload is jobs, which must be sorted by submit time.
// It does not update Document, or the index that FindJob uses.
func (s *Scenario) WithJobs(jobs []sim.Job) *Scenario {
	clonedScenario := *s
	clonedScenario.Jobs = jobs
	clonedScenario.Trace = nil
	clonedScenario.Generators = nil
	return &clonedScenario
}
