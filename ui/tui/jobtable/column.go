// Package jobtable defines the columns of a scenario's jobs, and filters and sorts jobs by them.
//
// Columns may call the machine's and the policy's code, so only the engine's goroutine uses this package.
package jobtable

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// A Row is a job with its state at one simulation time.
type Row struct {
	Job   *sim.Job
	State sim.State
	// Wait is the time in which the job has not run. Since is the time at which it entered State.
	Wait, Since sim.Time
	// Reason is nil unless the job is waiting or running.
	Reason sim.Reason
}

// A Column is one attribute of a Row.
type Column struct {
	Key string
	// synonym, if not empty, is another name that a filter or a sort accepts.
	synonym string
	// priority is frame.TableColumn.Priority.
	priority   int
	formatCell func(row *Row, clock sim.Clock) string
	// getNumber and parseNumber are nil for a text column.
	getNumber   func(row *Row) float64
	parseNumber func(numberText string) (float64, error)
	// isInformative reports whether the column must be shown because of job, given the scenario's firstJob. If
	// isInformative is nil, the column is always shown.
	isInformative func(job, firstJob *sim.Job) bool
	// dependsOnTime is set if the value depends on more than Row.Job.
	dependsOnTime bool
}

// The keys of the columns that every scenario has.
const (
	JobKey      = "job"
	UserKey     = "user"
	SizeKey     = "size"
	SubmitKey   = "submit"
	RuntimeKey  = "runtime"
	WaitKey     = "waited"
	ResponseKey = "response"
	StateKey    = "state"
	ReasonKey   = "why"
)

// The priorities of the columns, in ascending order.
const (
	lowPriority = iota + 1
	waitPriority
	attributePriority
	userPriority
	limitPriority
	requestPriority
	requiredPriority
)

func newTextColumn(key string, priority int, getText func(*sim.Job) string) *Column {
	return &Column{
		Key:           key,
		priority:      priority,
		formatCell:    func(row *Row, _ sim.Clock) string { return getText(row.Job) },
		isInformative: func(job, firstJob *sim.Job) bool { return getText(job) != getText(firstJob) },
	}
}

func newNumberColumn(key string, priority int, getNumber func(*sim.Job) float64) *Column {
	return &Column{
		Key:           key,
		priority:      priority,
		formatCell:    func(row *Row, _ sim.Clock) string { return format.FormatNumber(getNumber(row.Job)) },
		getNumber:     func(row *Row) float64 { return getNumber(row.Job) },
		parseNumber:   parseDecimal,
		isInformative: func(job, firstJob *sim.Job) bool { return getNumber(job) != getNumber(firstJob) },
	}
}

func parseDecimal(numberText string) (float64, error) {
	number, err := strconv.ParseFloat(numberText, 64)
	if err != nil || math.IsNaN(number) {
		return 0, fmt.Errorf("%q is not a number", numberText)
	}
	return number, nil
}

// newDurationColumn returns a column whose cell is a dash if getDuration returns sim.Never.
func newDurationColumn(key string, priority int, getDuration func(*Row) sim.Time) *Column {
	return &Column{
		Key:      key,
		priority: priority,
		formatCell: func(row *Row, clock sim.Clock) string {
			if duration := getDuration(row); duration != sim.Never {
				return clock.FormatDuration(duration)
			}
			return "-"
		},
		getNumber: func(row *Row) float64 {
			if duration := getDuration(row); duration != sim.Never {
				return float64(duration)
			}
			return math.NaN()
		},
		parseNumber: func(numberText string) (float64, error) {
			duration, err := sim.ParseTime(numberText)
			return float64(duration), err
		},
	}
}

// newOptionalDurationColumn returns the column of a duration for which 0 means unset.
func newOptionalDurationColumn(key string, priority int, getDuration func(*sim.Job) sim.Time) *Column {
	column := newDurationColumn(key, priority, func(row *Row) sim.Time {
		if duration := getDuration(row.Job); duration > 0 {
			return duration
		}
		return sim.Never
	})
	column.isInformative = func(job, _ *sim.Job) bool { return getDuration(job) > 0 }
	return column
}

func newAttributeColumn(attribute view.JobAttribute) *Column {
	switch {
	case attribute.GetNumber != nil:
		return newNumberColumn(attribute.Key, attributePriority, attribute.GetNumber)
	case attribute.GetDuration != nil:
		return newOptionalDurationColumn(attribute.Key, limitPriority, attribute.GetDuration)
	}
	return newTextColumn(attribute.Key, attributePriority, attribute.GetText)
}

// GetSize returns the number of nodes or tasks that job requests.
func GetSize(job *sim.Job) int {
	if amounts, copyCount := job.GetResourceRequest(); amounts != nil {
		return copyCount
	}
	return job.Nodes
}

// newSizeColumn omits the amounts of a job that shares nodes, which have their own columns.
func newSizeColumn() *Column {
	column := newNumberColumn(SizeKey, requestPriority, func(job *sim.Job) float64 { return float64(GetSize(job)) })
	column.synonym = "nodes"
	column.formatCell = func(row *Row, _ sim.Clock) string {
		if amounts, copyCount := row.Job.GetResourceRequest(); amounts != nil {
			return strconv.Itoa(copyCount)
		}
		return row.Job.FormatSize()
	}
	column.isInformative = func(job, _ *sim.Job) bool {
		amounts, _ := job.GetResourceRequest()
		return GetSize(job) > 1 || amounts == nil && strings.Fields(job.FormatSize() + " 1")[0] != "1"
	}
	return column
}

// An amountParser is a sim.ResourceKind whose amounts may have a unit, such as 32G.
type amountParser interface {
	Parse(numberText string) (int64, error)
}

// newResourceColumn returns the column of a job's total request of resource. A job on exclusive nodes is counted with
// the capacity of the smallest node.
func newResourceColumn(resource sim.Resource) *Column {
	minCapacity := int64(math.MaxInt64)
	for _, capacity := range resource.Capacities {
		minCapacity = min(minCapacity, capacity.Amount)
	}
	sumAmounts := func(job *sim.Job) int64 {
		if amounts, copyCount := job.GetResourceRequest(); amounts != nil {
			return amounts[resource.Index] * int64(copyCount)
		}
		return minCapacity * int64(job.Nodes)
	}
	return &Column{
		Key:        resource.Key(),
		priority:   requestPriority,
		formatCell: func(row *Row, _ sim.Clock) string { return resource.FormatQuantity(sumAmounts(row.Job)) },
		getNumber:  func(row *Row) float64 { return resource.ToNumber(sumAmounts(row.Job)) },
		parseNumber: func(numberText string) (float64, error) {
			number, err := parseDecimal(numberText)
			if parser, hasUnits := resource.ResourceKind.(amountParser); hasUnits && err != nil {
				amount, err := parser.Parse(numberText)
				return resource.ToNumber(amount), err
			}
			return number, err
		},
		isInformative: func(job, _ *sim.Job) bool {
			amounts, _ := job.GetResourceRequest()
			return amounts != nil && amounts[resource.Index] > 0
		},
	}
}

// listRequestColumns returns the columns that describe a job's identity and its request.
func listRequestColumns(layout *sim.Layout, attributes []view.JobAttribute) []*Column {
	jobColumn := newTextColumn(JobKey, requiredPriority, func(job *sim.Job) string { return job.ID })
	jobColumn.synonym, jobColumn.isInformative = "id", nil
	columns := []*Column{
		jobColumn,
		newTextColumn("name", lowPriority, func(job *sim.Job) string { return job.Name }),
		newTextColumn(UserKey, userPriority, func(job *sim.Job) string { return job.User }),
	}
	for _, attribute := range attributes {
		columns = append(columns, newAttributeColumn(attribute))
	}
	columns = append(columns, newSizeColumn())
	for _, resource := range layout.Resources {
		columns = append(columns, newResourceColumn(resource))
	}
	return append(columns,
		newNumberColumn("priority", limitPriority, func(job *sim.Job) float64 { return job.Priority }),
		newOptionalDurationColumn("limit", limitPriority, func(job *sim.Job) sim.Time { return job.Limit }))
}

// listProgressColumns returns the columns that describe a job's times and state. inputClock parses submit times.
func listProgressColumns(inputClock sim.Clock) []*Column {
	submitColumn := &Column{
		Key:        SubmitKey,
		priority:   lowPriority,
		formatCell: func(row *Row, clock sim.Clock) string { return clock.Format(row.Job.Submit) },
		getNumber:  func(row *Row) float64 { return float64(row.Job.Submit) },
		parseNumber: func(numberText string) (float64, error) {
			submitTime, err := inputClock.Parse(numberText)
			return float64(submitTime), err
		},
	}
	runtimeColumn := newOptionalDurationColumn(RuntimeKey, lowPriority,
		func(job *sim.Job) sim.Time { return job.Runtime })
	waitColumn := newDurationColumn(WaitKey, waitPriority, func(row *Row) sim.Time { return row.Wait })
	waitColumn.synonym = "wait"
	responseColumn := newDurationColumn(ResponseKey, waitPriority, func(row *Row) sim.Time {
		if !row.State.IsFinal() {
			return sim.Never
		}
		return row.Since - row.Job.Submit
	})
	responseColumn.synonym = "turnaround"
	timeDependentColumns := []*Column{
		waitColumn,
		responseColumn,
		{Key: StateKey, priority: userPriority,
			formatCell: func(row *Row, _ sim.Clock) string { return row.State.String() }},
		{Key: ReasonKey, synonym: "reason", priority: requiredPriority, formatCell: formatReasonSummary},
	}
	for _, column := range timeDependentColumns {
		column.dependsOnTime = true
	}
	return append([]*Column{submitColumn, runtimeColumn}, timeDependentColumns...)
}

// formatReasonSummary returns the summary of the reason in row, or "" for a job that has started in queue order.
func formatReasonSummary(row *Row, clock sim.Clock) string {
	reason := clock.FormatReason(row.Reason)
	if row.State == sim.Running && reason.Code == sim.CodeInOrder {
		return ""
	}
	return reason.Summary
}
