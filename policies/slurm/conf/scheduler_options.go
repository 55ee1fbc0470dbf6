package conf

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

const (
	schedulerParametersKey = "SchedulerParameters"
	// unlimitedCount is the value of a job count that is set to "all".
	unlimitedCount = 1_000_000_000
)

// A schedulerOption is a numeric option of SchedulerParameters.
type schedulerOption struct {
	name, defaultValue, help string
	// minValue and maxValue bound the value in a file. A minValue of -1 accepts -1 for "never", but not 0.
	minValue, maxValue int
	// selectCount is nil for a duration, which a file specifies as a multiple of unit.
	selectCount    func(*settings) *int
	selectDuration func(*settings) *sim.Time
	unit           sim.Time
	// acceptsAll marks an option that a user may set to "all".
	acceptsAll bool
}

var schedulerOptions = []schedulerOption{
	{
		name: "bf_interval", defaultValue: "30s", help: "the time between backfill cycles; -1 disables them",
		minValue: -1, maxValue: 10800, unit: sim.Second,
		selectDuration: func(s *settings) *sim.Time { return &s.Backfill.Interval },
	},
	{
		name: "bf_window", defaultValue: "1d", help: "the planning horizon; the default unit is minutes",
		minValue: 1, maxValue: 43200, unit: sim.Minute, acceptsAll: true,
		selectDuration: func(s *settings) *sim.Time { return &s.Backfill.Window },
	},
	{
		name: "bf_resolution", defaultValue: "1m",
		help:     "a reservation's start is rounded down, and its end up, to a multiple of this",
		minValue: 1, maxValue: 3600, unit: sim.Second,
		selectDuration: func(s *settings) *sim.Time { return &s.Backfill.Resolution },
	},
	{
		name: "bf_max_job_test", defaultValue: "500", help: "the number of jobs that a backfill cycle tests",
		minValue: 1, maxValue: 1_000_000, acceptsAll: true,
		selectCount: func(s *settings) *int { return &s.Backfill.MaxTests },
	},
	{
		name: "bf_node_space_size", help: "the number of time slices that a cycle creates; default bf_max_job_test",
		minValue: 2, maxValue: 2_000_000, acceptsAll: true,
		selectCount: func(s *settings) *int { return &s.Backfill.MaxSlices },
	},
	{
		name: "bf_max_job_array_resv", defaultValue: "20", help: "the number of an array's tasks that are reserved",
		maxValue: 1000, selectCount: func(s *settings) *int { return &s.Backfill.MaxArrayReservations },
	},
	{
		name: "bf_max_job_user", defaultValue: "0", help: "the jobs tested per user and cycle; 0 is no limit",
		maxValue: math.MaxInt32, selectCount: func(s *settings) *int { return &s.Backfill.MaxTestsPerUser },
	},
	{
		name: "bf_max_job_part", defaultValue: "0", help: "the same limit per partition",
		maxValue: math.MaxInt32, selectCount: func(s *settings) *int { return &s.Backfill.MaxTestsPerPartition },
	},
	{
		name: "bf_max_job_start", defaultValue: "0", help: "the number of jobs that a cycle starts; 0 is no limit",
		maxValue: 10_000, selectCount: func(s *settings) *int { return &s.Backfill.MaxStarts },
	},
	{
		name: "default_queue_depth", defaultValue: "100",
		help:     "at a submit or an end, the main scheduler tests this many jobs, plus 1",
		maxValue: math.MaxInt32, acceptsAll: true, selectCount: func(s *settings) *int { return &s.Main.QueueDepth },
	},
	{
		name: "sched_interval", defaultValue: "1m",
		help:     "the time between main passes over the whole queue; -1 disables the main scheduler",
		minValue: -1, maxValue: math.MaxInt32, unit: sim.Second,
		selectDuration: func(s *settings) *sim.Time { return &s.Main.Interval },
	},
	{
		name: "requeue_delay", defaultValue: "2m", help: "how long a requeued victim is ineligible",
		maxValue: math.MaxInt32, unit: sim.Second,
		selectDuration: func(s *settings) *sim.Time { return &s.Preemption.RequeueDelay },
	},
}

// neutralOptions lists the options that affect only the controller's execution time, which is 0 in a simulation.
var neutralOptions = strings.Fields(`batch_sched_delay bf_continue bf_max_time bf_yield_interval bf_yield_sleep
	bf_yield_rpc_cnt max_rpc_cnt max_sched_time sched_min_interval build_queue_timeout max_script_size
	nohold_on_prolog_fail salloc_wait_nodes sbatch_wait_nodes enable_user_top`)

func (o *schedulerOption) storeValue(targetSettings *settings, optionValue int) {
	switch {
	case o.selectCount != nil:
		*o.selectCount(targetSettings) = optionValue
	case optionValue < 0:
		*o.selectDuration(targetSettings) = sim.Never
	default:
		*o.selectDuration(targetSettings) = sim.Time(optionValue) * o.unit
	}
}

var leadingIntegerPattern = regexp.MustCompile(`^[-+]?\d+`)

// applySchedulerParameters parses parameterText like Slurm: it finds each option by substring, parses only the leading
// digits, and retains the default for a value out of range. It returns the applied options.
func applySchedulerParameters(
	targetSettings *settings, parameterText, position string, notes *noteList,
) (appliedOptions []string) {
	parameterText = strings.ToLower(parameterText)
	knownNames := slices.Clone(neutralOptions)
	for _, option := range schedulerOptions {
		knownNames = append(knownNames, option.name)
		_, suffix, isPresent := strings.Cut(parameterText, option.name+"=")
		if !isPresent {
			continue
		}
		valueText, _, _ := strings.Cut(suffix, ",")
		// As with atoi, a value without digits is 0.
		optionValue, _ := strconv.Atoi(leadingIntegerPattern.FindString(valueText))
		notePrefix := fmt.Sprintf("%s: %s=%.40s", position, option.name, valueText)
		if optionValue < option.minValue || optionValue > option.maxValue || optionValue == 0 && option.minValue < 0 {
			notes.addSentence(notePrefix + " is out of range, so Slurm uses the default")
			continue
		}
		if valueText != strconv.Itoa(optionValue) {
			notes.addSentence(fmt.Sprintf("%s: Slurm reads only the leading digits, so the value is %d", notePrefix,
				optionValue))
		}
		option.storeValue(targetSettings, optionValue)
		appliedOptions = append(appliedOptions, option.name+"="+strconv.Itoa(optionValue))
	}
	for _, optionText := range splitList(parameterText) {
		switch optionName, _, _ := strings.Cut(optionText, "="); {
		case optionName == "enable_one_node_select":
			targetSettings.Select.UsesFirstNode, appliedOptions = true, append(appliedOptions, optionName)
		case optionName == "kill_invalid_depend":
			targetSettings.KillsInvalidDependents, appliedOptions = true, append(appliedOptions, optionName)
		case !slices.Contains(knownNames, optionName):
			notes.addUnmodelled(optionName)
		}
	}
	return appliedOptions
}

// parseUserDuration parses durationText, in which a number without a suffix is a multiple of unit.
func parseUserDuration(durationText string, unit, minDuration sim.Time) (sim.Time, error) {
	textWithUnit := durationText
	if _, err := strconv.ParseFloat(durationText, 64); err == nil && unit == sim.Minute {
		textWithUnit += "m"
	}
	duration, err := sim.ParseTime(textWithUnit)
	switch {
	case err != nil && unit == sim.Minute:
		err = fmt.Errorf("%q is not a time of 0 to 1000 years (write minutes, or like 90m, 6h or 2-12:00:00)",
			durationText)
	case err == nil && duration < minDuration:
		err = fmt.Errorf("%q is too short; the minimum is %v", durationText, minDuration)
	}
	return duration, err
}

// overrideValue implements Override for the option o.
func (o *schedulerOption) overrideValue(targetSettings *settings, valueText string) (normalizedText string, err error) {
	isAll := o.acceptsAll && strings.EqualFold(valueText, "all")
	switch {
	case isAll && o.selectCount != nil:
		o.storeValue(targetSettings, unlimitedCount)
	case isAll || o.minValue < 0 && valueText == "-1":
		o.storeValue(targetSettings, -1)
	case o.selectCount != nil:
		*o.selectCount(targetSettings), err = ParseInt(valueText, o.minValue, unlimitedCount)
	default:
		minDuration := sim.Second
		if o.minValue == 0 {
			minDuration = 0
		}
		*o.selectDuration(targetSettings), err = parseUserDuration(valueText, o.unit, minDuration)
		if o.unit == sim.Minute {
			valueText = o.selectDuration(targetSettings).String()
		}
	}
	return valueText, err
}

// ListSettings returns the settings that Override accepts.
func ListSettings() []Setting {
	var allSettings []Setting
	for _, option := range schedulerOptions {
		setting := Setting{Name: option.name, Default: option.defaultValue, Help: option.help}
		if option.acceptsAll {
			setting.Choices = []string{"all"}
		}
		allSettings = append(allSettings, setting)
	}
	return append(allSettings, clusterSettings...)
}

// Override sets the setting settingName to the user-specified valueText. Unlike in a file, a duration may have a unit,
// and an invalid value is an error. normalizedText is valueText, with an explicit unit if the default unit is not
// seconds.
func Override(targetSettings *site.Settings, settingName, valueText string) (normalizedText string, err error) {
	var settingNames []string
	for _, setting := range ListSettings() {
		settingNames = append(settingNames, setting.Name)
	}
	settingIndex, err := suggest.MatchName("setting", settingName, settingNames)
	switch {
	case err != nil:
		return valueText, err
	case settingIndex < len(schedulerOptions):
		return schedulerOptions[settingIndex].overrideValue(targetSettings, valueText)
	}
	setting := clusterSettings[settingIndex-len(schedulerOptions)]
	if !setting.isDuration {
		return valueText, setting.key.setValue(targetSettings, valueText)
	}
	duration, err := parseUserDuration(valueText, sim.Minute, 0)
	if err != nil {
		return valueText, err
	}
	return duration.String(), setting.key.setValue(targetSettings, fmt.Sprintf("0:%d", duration/sim.Second))
}
