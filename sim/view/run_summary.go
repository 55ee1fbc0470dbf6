package view

// A RunSummary is the part of a run's printed result that is specific to its model.
type RunSummary struct {
	// GanttLines is the schedule as text, with one line for each lane.
	GanttLines []string
	// Widgets contains tables and paragraphs.
	Widgets []Widget
}
