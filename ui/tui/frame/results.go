package frame

import (
	"schedlab/sim"
	"schedlab/sim/view"
)

// MaxMetricsHeadingWidth is the width to which the headings of Results.Metrics are truncated.
const MaxMetricsHeadingWidth = 12

// A ResultTable identifies an element of Results.Tables.
type ResultTable int

// The tables of the results.
const (
	// JobTable lists all jobs. IncompleteJobTable lists the jobs that have not completed, such as cancelled jobs.
	JobTable ResultTable = iota
	IncompleteJobTable
	// UserTable and SizeTable have a row for each user and for each size class.
	UserTable
	SizeTable
	ResultTableCount
)

// ResultSorts contains the sort order of each ResultTable.
type ResultSorts [ResultTableCount]Sort

// Results summarizes the whole run. All fields except Metrics cover only the jobs that match the filter.
type Results struct {
	Metrics view.Table
	// Measure names the duration in the remaining fields: "wait" or, if no job waited, "response".
	Measure   string
	Histogram []HistogramBin
	// MeanBySize has a bar for each size class, and MeanByUser for the users with the highest means.
	// Each is empty if the scenario's jobs do not differ in that attribute.
	MeanBySize, MeanByUser view.Bars
	// LongestJobs is in descending order of the measure.
	LongestJobs Table
	// Tables contains the first rows of each table.
	Tables [ResultTableCount]Table
}

// A HistogramBin counts the jobs whose duration exceeds the previous bin's UpperBound, and is at most its own.
type HistogramBin struct {
	UpperBound sim.Time
	JobCount   int
}
