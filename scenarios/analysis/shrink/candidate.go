package shrink

import (
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// A candidate is a scenario document under reduction. It is immutable: its methods return modified copies.
type candidate struct {
	// settings contains the top-level keys, such as policy and machine.
	settings     config.Table
	jobs, events []config.Table
}

// newCandidate returns a candidate with jobs, and with the keys and events of scenario that affect the simulation.
func newCandidate(scenario *scenarios.Scenario, jobs []sim.Job) candidate {
	initialCandidate := candidate{settings: config.Table{{Key: "policy",
		Value: config.NewString(scenario.Policy.String())}}}
	for _, key := range []string{"seed", "warmup", "machine", "class"} {
		if scenario.Document.Table.Has(key) {
			initialCandidate.settings = initialCandidate.settings.With(key, scenario.Document.Table.Get(key))
		}
	}
	if scenario.Trace != nil {
		machineTable := scenario.Trace.Machine
		if !machines.DeclaresSite(machineTable) {
			machineTable = machineTable.With("nodes", config.NewNumber(float64(scenario.Model.Nodes)))
		}
		initialCandidate.settings = initialCandidate.settings.With("machine", machineTable.ConvertToValue())
	}
	for _, event := range scenario.Events {
		if event.Spec.Scope == command.ScopeSimulation {
			initialCandidate.events = append(initialCandidate.events, config.Table{
				{Key: "at", Value: config.NewNumber(event.At.Seconds())},
				{Key: "do", Value: config.NewString(event.String())},
			})
		}
	}
	encodeJob := scenario.NewJobEncoder()
	for i := range jobs {
		initialCandidate.jobs = append(initialCandidate.jobs, encodeJob(&jobs[i]))
	}
	return initialCandidate
}

func (c candidate) buildDocument() config.Table {
	document := c.settings
	if len(c.jobs) > 0 {
		document = document.With("job", config.NewTableList(c.jobs))
	}
	if len(c.events) > 0 {
		document = document.With("event", config.NewTableList(c.events))
	}
	return document
}

func (c candidate) withJobs(jobs []config.Table) candidate {
	c.jobs = jobs
	return c
}

func (c candidate) withEvents(events []config.Table) candidate {
	c.events = events
	return c
}

func (c candidate) withSettings(settings config.Table) candidate {
	c.settings = settings
	return c
}

// mapEntries applies transformEntry to every job and every event.
func (c candidate) mapEntries(transformEntry func(config.Table) config.Table) candidate {
	c.jobs, c.events = slices.Clone(c.jobs), slices.Clone(c.events)
	for _, entries := range [][]config.Table{c.jobs, c.events} {
		for i := range entries {
			entries[i] = transformEntry(entries[i])
		}
	}
	return c
}

// listQuantities returns the numeric values of keys in all jobs and events.
func (c candidate) listQuantities(keys []string) []float64 {
	var quantities []float64
	for _, entryTable := range slices.Concat(c.jobs, c.events) {
		for _, key := range keys {
			if quantity, ok := readQuantity(entryTable, key); ok {
				quantities = append(quantities, quantity)
			}
		}
	}
	return quantities
}

// replaceEntry returns a copy of entries with newEntry at entryIndex.
func replaceEntry(entries []config.Table, entryIndex int, newEntry config.Table) []config.Table {
	entries = slices.Clone(entries)
	entries[entryIndex] = newEntry
	return entries
}
