package condition

import (
	"cmp"
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/internal/suggest"
	"schedlab/sim"
)

// Starlark names of the positional parameters.
const (
	parameterJob        = "job"
	parameterMetricName = "name"
	parameterTime       = "time"
)

// A queryFunc computes a function's value for the run of observer. argument is nil if there is no parameter.
type queryFunc func(observer *runObserver, argument starlark.Value) (starlark.Value, error)

// A functionSpec declares a function of the condition language. Every function also accepts policy=.
type functionSpec struct {
	name string
	// parameter names the positional parameter. If it is empty, the function may be called without parentheses.
	parameter string
	// usageExample is shown when the function is named but not called. It defaults to name("C") > 60.
	usageExample string
	// requiresEvents is true if query reads job outcomes, which the observer builds from events.
	requiresEvents bool
	query          queryFunc
}

var functionSpecs = []functionSpec{
	{name: "wait", parameter: parameterJob, requiresEvents: true, query: newJobQuery(getWaitTime)},
	{name: "start", parameter: parameterJob, requiresEvents: true, query: newJobQuery(getStartTime)},
	{name: "end", parameter: parameterJob, requiresEvents: true, query: newJobQuery(getEndTime)},
	{
		name: "state", parameter: parameterJob, usageExample: `state("C") == "running"`, requiresEvents: true,
		query: newJobQuery(getStateName),
	},
	{
		name: "preemptions", parameter: parameterJob, usageExample: `preemptions("C") > 1`, requiresEvents: true,
		query: newJobQuery(getPreemptionCount),
	},
	{name: "response", parameter: parameterJob, requiresEvents: true, query: newJobQuery(getResponseTime)},
	{
		name: "node", parameter: parameterJob, usageExample: `node("C") == 0`, requiresEvents: true,
		query: newJobQuery(getFirstNode),
	},
	{
		name: nextStartedName, parameter: parameterTime, usageExample: `"C" in next_started(now)`, requiresEvents: true,
		query: queryNextStarted,
	},
	{name: "metric", parameter: parameterMetricName, usageExample: `metric("mean_wait") > 60`, query: queryMetric},
	{name: "waited", parameter: parameterTime, usageExample: "waited 1h", requiresEvents: true, query: queryWaited},
	{name: "delayed", requiresEvents: true, query: queryDelayed},
	{name: "idle", query: queryIdle},
	{name: "preempted", requiresEvents: true, query: queryPreempted},
	{name: "stranded", query: queryStranded},
	{name: "fails", query: queryFails},
}

func findFunction(functionName string) (functionSpec, bool) {
	specIndex := slices.IndexFunc(functionSpecs,
		func(function functionSpec) bool { return function.name == functionName })
	if specIndex < 0 {
		return functionSpec{}, false
	}
	return functionSpecs[specIndex], true
}

func formatUsageExample(functionName string) string {
	function, _ := findFunction(functionName)
	return cmp.Or(function.usageExample, functionName+`("C") > 60`)
}

func (c *Condition) buildBuiltins() starlark.StringDict {
	builtins := starlark.StringDict{compareBuiltinName: starlark.NewBuiltin("compare", compareValues)}
	for _, function := range functionSpecs {
		builtins[function.name] = starlark.NewBuiltin(function.name, func(
			_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
		) (starlark.Value, error) {
			return c.callFunction(function, args, kwargs)
		})
	}
	return builtins
}

func (c *Condition) callFunction(
	function functionSpec, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	var argument starlark.Value
	var policyText string
	parameters := []any{function.parameter, &argument, "policy?", &policyText}
	if function.parameter == "" {
		parameters = parameters[2:]
	}
	if err := starlark.UnpackArgs(function.name, args, kwargs, parameters...); err != nil {
		return nil, err
	}
	observer, err := c.findObserver(policyText)
	if err != nil {
		return nil, err
	}
	// The time spent simulating does not count toward the expression's timeout.
	defer c.instance.PauseWatchdog()()
	return function.query(observer, argument)
}

// convertToString returns the contents of a Starlark string, or the representation of any other value.
func convertToString(value starlark.Value) string {
	if contents, ok := starlark.AsString(value); ok {
		return contents
	}
	return sandbox.FormatValue(value)
}

// convertTime returns simTime in seconds, or the unknown value for sim.Never.
func convertTime(simTime sim.Time) starlark.Value {
	if simTime == sim.Never {
		return newUnknownValue()
	}
	return sandbox.ConvertToSeconds(simTime)
}

// newJobQuery returns a query that applies getValue to a job's outcome. An observer that owns its run first simulates
// until the job has ended.
func newJobQuery(getValue func(*runObserver, *jobOutcome) starlark.Value) queryFunc {
	return func(observer *runObserver, argument starlark.Value) (starlark.Value, error) {
		jobID := convertToString(argument)
		err := observer.simulateUntil(func() bool { return observer.outcomes.findOutcome(jobID).State.IsFinal() })
		return getValue(observer, observer.outcomes.findOutcome(jobID)), err
	}
}

func getStartTime(_ *runObserver, outcome *jobOutcome) starlark.Value {
	return convertTime(outcome.Start)
}

func getEndTime(_ *runObserver, outcome *jobOutcome) starlark.Value {
	return convertTime(outcome.End)
}

func getWaitTime(observer *runObserver, outcome *jobOutcome) starlark.Value {
	if outcome.State == sim.Future {
		return newUnknownValue()
	}
	return sandbox.ConvertToSeconds(outcome.ComputeWaitAt(observer.run.Now()))
}

func getPreemptionCount(_ *runObserver, outcome *jobOutcome) starlark.Value {
	return starlark.MakeInt(int(outcome.PreemptionCount))
}

func getStateName(observer *runObserver, outcome *jobOutcome) starlark.Value {
	if observer.isRunOwner() && outcome.State == sim.Waiting {
		return starlark.String(sim.Unfinished.String())
	}
	return starlark.String(outcome.State.String())
}

func queryMetric(observer *runObserver, argument starlark.Value) (starlark.Value, error) {
	if err := observer.simulateToEnd(); err != nil {
		return nil, err
	}
	machine := observer.run.Machine
	// A breakpoint reads the metrics at every step, so percentiles must be updated incrementally.
	if streamer, ok := machine.(interface{ EnableStreamingPercentiles() }); ok && !observer.isRunOwner() {
		streamer.EnableStreamingPercentiles()
	}
	metrics := machine.Metrics()
	metricIndex, err := suggest.MatchName("metric", convertToString(argument), metrics.Names())
	if err != nil {
		return nil, err
	}
	return starlark.Float(metrics[metricIndex].Value), nil
}

func queryWaited(observer *runObserver, argument starlark.Value) (starlark.Value, error) {
	threshold, err := sandbox.ConvertToTime(argument)
	if err != nil {
		return nil, err
	}
	var job *sim.Job
	fromTime := observer.previousStepTime
	err = observer.simulateUntil(func() bool {
		now := observer.run.Now()
		job = observer.outcomes.findOverdueJob(threshold, fromTime, now)
		fromTime = now
		return job != nil
	})
	if job != nil {
		description := "job " + job.ID + " has waited for more than " + threshold.FormatApproximate()
		observer.observations.recordCause(observation{job: job, description: description})
	}
	return starlark.Bool(job != nil), err
}

func queryDelayed(observer *runObserver, _ starlark.Value) (starlark.Value, error) {
	return queryObservation(observer, &observer.observations.delayed)
}

func queryIdle(observer *runObserver, _ starlark.Value) (starlark.Value, error) {
	return queryObservation(observer, &observer.observations.idle)
}

func queryPreempted(observer *runObserver, _ starlark.Value) (starlark.Value, error) {
	return queryObservation(observer, &observer.observations.preempted)
}

func queryStranded(observer *runObserver, _ starlark.Value) (starlark.Value, error) {
	return queryObservation(observer, &observer.observations.stranded)
}

// queryObservation reports whether targetObservation, a field of observer.observations, has occurred.
func queryObservation(observer *runObserver, targetObservation *observation) (starlark.Value, error) {
	err := observer.simulateUntil(targetObservation.hasOccurred)
	observer.observations.recordCause(*targetObservation)
	return starlark.Bool(targetObservation.hasOccurred()), err
}

func queryFails(observer *runObserver, _ starlark.Value) (starlark.Value, error) {
	err := observer.simulateToEnd()
	if _, isPolicyError := errors.AsType[*sim.PolicyError](err); isPolicyError {
		return starlark.True, nil
	}
	return starlark.False, err
}
