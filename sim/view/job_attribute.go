package view

import "schedlab/sim"

// A JobAttribute is a model-specific column of the job tables, by which they also filter and sort. Exactly one of its
// functions is set. That function accepts any job of the run, and remains valid as the run advances.
type JobAttribute struct {
	// Key is the column's heading, and its name in a filter: "partition".
	Key       string
	GetText   func(*sim.Job) string
	GetNumber func(*sim.Job) float64
	// GetDuration returns 0 for a job that lacks the attribute.
	GetDuration func(*sim.Job) sim.Time
}
