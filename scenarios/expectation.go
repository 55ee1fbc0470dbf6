package scenarios

import (
	"errors"
	"math"
	"strings"

	"schedlab/policies"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// BlankAnswer is the placeholder in an [[expect]] entry for a value that a student must fill in.
const BlankAnswer = "?"

const (
	defaultTolerance = 1e-6
	maxPoints        = 1e6
)

// An Expectation is one [[expect]] entry. An unset time is sim.Never, and an unset number is NaN.
type Expectation struct {
	Position config.Position
	// Policy is the initial policy of the checked run.
	Policy policies.ConfiguredPolicy

	Job               string
	Start, End, At    sim.Time
	State, ReasonCode string
	Wait, Turnaround  sim.Time
	// Nodes is the set of nodes of the job's last run, or nil.
	Nodes sim.NodeSet

	Metric                         string
	Value, Tolerance, Below, Above float64

	// Points is the weight of the entry in a grade, or NaN for one point per assertion.
	Points float64

	// blankKeys lists the keys whose value is BlankAnswer.
	blankKeys []string
}

// NewExpectation returns an expectation in which no key is set.
func NewExpectation() Expectation {
	return Expectation{
		Start: sim.Never, End: sim.Never, At: sim.Never, Wait: sim.Never, Turnaround: sim.Never,
		Value: math.NaN(), Below: math.NaN(), Above: math.NaN(), Tolerance: defaultTolerance, Points: math.NaN(),
	}
}

// IsThreshold reports whether e sets bounds on a metric, and no value.
func (e Expectation) IsThreshold() bool { return e.Metric != "" && math.IsNaN(e.Value) }

// IsSatisfiedBy reports whether metricValue is within the tolerance and the bounds.
func (e Expectation) IsSatisfiedBy(metricValue float64) bool {
	return (math.IsNaN(e.Value) || math.Abs(metricValue-e.Value) <= e.Tolerance*math.Abs(e.Value)) &&
		(math.IsNaN(e.Above) || metricValue > e.Above) &&
		(math.IsNaN(e.Below) || metricValue < e.Below)
}

// ExpectationKeys returns the keys of an [[expect]] entry.
func (s *Scenario) ExpectationKeys() config.Keys[Expectation] {
	readTime := func(rawValue config.Value) (sim.Time, error) { return rawValue.ParseTime(s.Model.Clock) }
	readPolicy := func(rawValue config.Value) (policies.ConfiguredPolicy, error) {
		return newSilentResolver(s).BuildPolicy(rawValue.Text, rawValue.Position)
	}
	return config.Keys[Expectation]{
		config.BindKey(config.KeyInfo{Name: "policy", Help: "the initial policy of the checked run"},
			readPolicy, func(e *Expectation) *policies.ConfiguredPolicy { return &e.Policy }),
		config.BindKey(config.KeyInfo{Name: "job", Help: "the id of the checked job"},
			config.Value.ParseString, func(e *Expectation) *string { return &e.Job }),
		config.BindKey(config.KeyInfo{Name: "start", Help: "the job's start time"},
			readTime, func(e *Expectation) *sim.Time { return &e.Start }),
		config.BindKey(config.KeyInfo{Name: "end", Help: "the job's end time"},
			readTime, func(e *Expectation) *sim.Time { return &e.End }),
		config.BindKey(config.KeyInfo{Name: "wait",
			Help: "the time between the job's submit and end in which it did not run"},
			config.Value.ParseDuration, func(e *Expectation) *sim.Time { return &e.Wait }),
		config.BindKey(config.KeyInfo{Name: "turnaround", Help: "the time between the job's submit and end"},
			config.Value.ParseDuration, func(e *Expectation) *sim.Time { return &e.Turnaround }),
		config.BindKey(config.KeyInfo{Name: "on", Help: `the nodes of the job's last run, like "0-3,8"`},
			readNodeSet, func(e *Expectation) *sim.NodeSet { return &e.Nodes }),
		config.BindKey(config.KeyInfo{Name: "state", Help: "the job's state at the end, or after the time at"},
			readStateName, func(e *Expectation) *string { return &e.State }),
		config.BindKey(config.KeyInfo{Name: "why", Help: "the job's reason code after the time at"},
			config.Value.ParseString, func(e *Expectation) *string { return &e.ReasonCode }),
		config.BindKey(config.KeyInfo{Name: "at", Help: "the time for state and why"},
			readTime, func(e *Expectation) *sim.Time { return &e.At }),
		config.BindKey(config.KeyInfo{Name: "metric", Help: "the name of the checked metric"},
			config.Value.ParseString, func(e *Expectation) *string { return &e.Metric }),
		config.BindKey(config.KeyInfo{Name: "value", Help: "the metric's value"},
			readMetricValue, func(e *Expectation) *float64 { return &e.Value }),
		config.BindKey(config.KeyInfo{Name: "within", Help: "the relative tolerance of value; default 1e-6"},
			config.NewFloatParser(0, 1e6), func(e *Expectation) *float64 { return &e.Tolerance }),
		config.BindKey(config.KeyInfo{Name: "below", Help: "an exclusive upper bound of the metric"},
			readMetricValue, func(e *Expectation) *float64 { return &e.Below }),
		config.BindKey(config.KeyInfo{Name: "above", Help: "an exclusive lower bound of the metric"},
			readMetricValue, func(e *Expectation) *float64 { return &e.Above }),
		config.BindKey(config.KeyInfo{Name: "points",
			Help: "the entry's weight in a grade; default 1 for each assertion"},
			config.NewFloatParser(0, maxPoints), func(e *Expectation) *float64 { return &e.Points }),
	}
}

// readNodeSet also accepts the default name of a shared node, such as "n1".
func readNodeSet(rawValue config.Value) (sim.NodeSet, error) {
	return sim.ParseNodes(strings.TrimPrefix(rawValue.Text, "n"))
}

func readStateName(rawValue config.Value) (string, error) {
	stateIndex, err := config.NewEnumParser("state", sim.StateNames...)(rawValue)
	return sim.StateNames[stateIndex], err
}

// readMetricValue parses rawValue as a number, or as a duration in seconds.
func readMetricValue(rawValue config.Value) (float64, error) {
	if number, err := rawValue.ParseFloat(-math.MaxFloat64, math.MaxFloat64); err == nil {
		return number, nil
	}
	duration, err := rawValue.ParseDuration()
	return duration.Seconds(), err
}

func (l *loader) readExpectations() error {
	expectEntries, err := l.listEntries("expect")
	if err != nil {
		return err
	}
	keys := l.scenario.ExpectationKeys()
	for _, expectEntry := range expectEntries {
		expectation, err := l.readExpectation(expectEntry, keys)
		if err != nil {
			return expectEntry.Position.WrapError("expect", err)
		}
		l.scenario.Expectations = append(l.scenario.Expectations, expectation)
	}
	return nil
}

func (l *loader) readExpectation(expectEntry config.Value, keys config.Keys[Expectation]) (Expectation, error) {
	expectation := NewExpectation()
	expectation.Position, expectation.Policy = expectEntry.Position, l.scenario.Policy
	fields := expectEntry.Table
	for _, key := range []string{"start", "end", "turnaround", "wait", "on", "state", "why", "value"} {
		if fields.Get(key).Text == BlankAnswer {
			fields = fields.Without(key)
			expectation.blankKeys = append(expectation.blankKeys, key)
		}
	}
	if err := keys.ReadTable(&expectation, fields); err != nil {
		return expectation, err
	}
	if err := expectation.validateKeys(&l.scenario.JobSet); err != nil {
		return expectation, err
	}
	if fields.Has("within") && !expectEntry.Table.Has("value") {
		return expectation, errors.New("within requires value")
	}
	return expectation, nil
}

// validateKeys returns an error if e has an invalid combination of keys, or refers to a job that is not in jobs.
func (e Expectation) validateKeys(jobs *JobSet) error {
	hasJobKey := e.Start != sim.Never || e.End != sim.Never || e.Wait != sim.Never || e.Turnaround != sim.Never ||
		e.Nodes != nil || e.State != "" || e.ReasonCode != ""
	hasMetricKey := !math.IsNaN(e.Value) || !math.IsNaN(e.Below) || !math.IsNaN(e.Above)
	switch {
	case (e.Job == "") == (e.Metric == ""):
		return errors.New("exactly one of job and metric is required")
	case e.Job != "" && !jobs.hasJob(e.Job):
		return jobs.NewUnknownJobError(e.Job)
	case e.blankKeys != nil:
		return nil
	case e.Metric != "" && (!hasMetricKey || hasJobKey || e.At != sim.Never):
		return errors.New("metric requires value, below or above, and excludes the keys of a job")
	case e.Metric != "":
		return nil
	case !hasJobKey || hasMetricKey:
		return errors.New(
			"job requires start, end, wait, turnaround, on, state or why, and excludes the keys of a metric")
	case e.At != sim.Never && e.State == "" && e.ReasonCode == "":
		return errors.New("at requires state or why")
	case e.ReasonCode != "" && e.At == sim.Never:
		return errors.New("why requires at, as in at = 30")
	}
	return nil
}
