package condition

import (
	"cmp"
	"context"
	"fmt"
	"sort"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/scenarios"
	"schedlab/sim"
)

// A Value is the result of an expression: a Boolean, a Number or a StringList.
type Value interface{ isValue() }

type (
	// Boolean is True or False.
	Boolean bool
	// Number is NaN if it depends on a time that never occurs, such as the start of a rejected job.
	Number float64
	// StringList contains one string, or the elements of a list.
	StringList []string
)

func (Boolean) isValue()    {}
func (Number) isValue()     {}
func (StringList) isValue() {}

// ComputeValue evaluates the expression against complete runs of scenario. The variables now, free and queued have
// their values after the last step at or before evaluationTime.
func (c *Condition) ComputeValue(
	ctx context.Context, scenario *scenarios.Scenario, evaluationTime sim.Time,
) (Value, error) {
	c.useCompleteRuns(ctx, scenario)
	observer, err := c.findObserver("")
	if err != nil {
		return nil, err
	}
	if err := observer.simulateUntil(func() bool { return observer.run.NextEventTime() > evaluationTime }); err != nil {
		return nil, err
	}
	returnValue, err := c.callExpression(observer)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return c.convertValue(returnValue)
}

// UsesOtherPolicies reports whether the expression has a policy= argument.
func (c *Condition) UsesOtherPolicies() bool { return len(c.policyByText) > 0 }

func (c *Condition) convertValue(value starlark.Value) (Value, error) {
	switch value := value.(type) {
	case starlark.Bool:
		return Boolean(value), nil
	case starlark.Int, starlark.Float:
		number, _ := starlark.AsFloat(value)
		return Number(number), nil
	case starlark.String:
		return StringList{string(value)}, nil
	case *starlark.List:
		elements := StringList{}
		for element := range value.Elements() {
			elements = append(elements, convertToString(element))
		}
		return elements, nil
	}
	return nil, c.wrapError(fmt.Errorf("expected a bool, a number, a string or a list, not %s", value.Type()))
}

// A jobStart is a start or a resume of a job.
type jobStart struct {
	startTime sim.Time
	jobID     string
}

// nextStartedName is the name of the function whose use enables the recording of each jobStart.
const nextStartedName = "next_started"

// queryNextStarted returns the ids of the jobs that start or resume at the earliest time at or after argument.
func queryNextStarted(observer *runObserver, argument starlark.Value) (starlark.Value, error) {
	fromTime, err := sandbox.ConvertToTime(argument)
	if err != nil {
		return nil, err
	}
	listLaterStarts := func() []jobStart {
		starts := observer.starts
		return starts[sort.Search(len(starts), func(i int) bool { return starts[i].startTime >= fromTime }):]
	}
	err = observer.simulateUntil(func() bool {
		laterStarts := listLaterStarts()
		return len(laterStarts) > 0 && observer.run.NextEventTime() > laterStarts[0].startTime
	})
	var jobIDs []starlark.Value
	isListed := map[string]bool{}
	laterStarts := listLaterStarts()
	for _, start := range laterStarts {
		if start.startTime > laterStarts[0].startTime {
			break
		}
		if !isListed[start.jobID] {
			isListed[start.jobID] = true
			jobIDs = append(jobIDs, starlark.String(start.jobID))
		}
	}
	return starlark.NewList(jobIDs), err
}

func getResponseTime(_ *runObserver, outcome *jobOutcome) starlark.Value {
	if outcome.End == sim.Never {
		return newUnknownValue()
	}
	return sandbox.ConvertToSeconds(outcome.End - outcome.Job.Submit)
}

func getFirstNode(_ *runObserver, outcome *jobOutcome) starlark.Value {
	if !outcome.hasFirstLane {
		return newUnknownValue()
	}
	return starlark.MakeInt(outcome.firstLane)
}
