package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies/slurm/conf"
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// The limits of a request.
const (
	MaxNice       = 2_147_483_645
	maxCount      = sim.MaxNodes
	maxPerNode    = 65_533
	maxArrayIndex = 4_000_000
)

// An option is one option of sbatch.
type option struct {
	name          string
	shortName     byte
	requiresValue bool
	// applyValue is nil if the option affects scheduling and is not modelled.
	applyValue applyFunc
}

type applyFunc func(options *Options, valueText string) error

// declareOptions declares each word of syntax: a name, an optional "/X" for its short form, and "=" if it requires
// a value.
func declareOptions(syntax string, applyValue applyFunc) []option {
	var options []option
	for word := range strings.FieldsSeq(syntax) {
		word, requiresValue := strings.CutSuffix(word, "=")
		optionName, shortName, _ := strings.Cut(word, "/")
		options = append(options, option{optionName, (shortName + "\x00")[0], requiresValue, applyValue})
	}
	return options
}

var knownOptions = slices.Concat(
	declareOptions("nodes/N=", setNodeCount),
	declareOptions("ntasks/n=", bindCount(maxCount, func(options *Options) *int { return &options.Tasks })),
	declareOptions("ntasks-per-node= tasks-per-node=",
		bindCount(maxPerNode, func(options *Options) *int { return &options.TasksPerNode })),
	declareOptions("cpus-per-task/c=",
		bindCount(maxPerNode, func(options *Options) *int { return &options.CPUsPerTask })),
	declareOptions("cpus-per-gpu=", bindCount(maxPerNode, func(options *Options) *int { return &options.CPUsPerGPU })),
	declareOptions("mem=", bindMemory(site.MemoryPerNode)),
	declareOptions("mem-per-cpu=", bindMemory(site.MemoryPerCPU)),
	declareOptions("mem-per-gpu=", bindMemory(site.MemoryPerGPU)),
	declareOptions("gres=", setGRES),
	declareOptions("gpus/G=", bindGPUs(func(options *Options) *int { return &options.TotalGPUs })),
	declareOptions("gpus-per-node=", bindGPUs(func(options *Options) *int { return &options.GPUsPerNode })),
	declareOptions("gpus-per-task=", bindGPUs(func(options *Options) *int { return &options.gpusPerTask })),
	declareOptions("exclusive", setExclusive),
	declareOptions("time/t=", func(options *Options, valueText string) (err error) {
		options.TimeLimit, err = conf.ParseTimeLimit(valueText)
		return err
	}),
	declareOptions("partition/p=", func(options *Options, valueText string) error {
		options.Partitions = strings.Split(valueText, ",")
		return nil
	}),
	declareOptions("account/A=", bindText(func(options *Options) *string { return &options.Account })),
	declareOptions("qos/q=", bindText(func(options *Options) *string { return &options.QOS })),
	declareOptions("reservation=", bindText(func(options *Options) *string { return &options.Reservation })),
	declareOptions("job-name/J=", bindText(func(options *Options) *string { return &options.JobName })),
	declareOptions("nodelist/w=", bindText(func(options *Options) *string { return &options.RequiredHosts })),
	declareOptions("exclude/x=", bindText(func(options *Options) *string { return &options.ExcludedHosts })),
	declareOptions("constraint/C=", setConstraint),
	declareOptions("nice", func(options *Options, valueText string) (err error) {
		options.Nice, err = conf.ParseInt(cmp.Or(valueText, "100"), -MaxNice, MaxNice)
		return err
	}),
	declareOptions("array/a=", setArray),
	declareOptions("dependency/d=", func(options *Options, valueText string) (err error) {
		options.Dependencies, err = ParseDependencies(valueText)
		return err
	}),
	declareOptions("begin/b=", setBegin),
	declareOptions("hold/H", bindFlag(true, func(options *Options) *bool { return &options.IsHeld })),
	declareOptions("no-requeue", bindFlag(true, func(options *Options) *bool { return &options.NoRequeue })),
	declareOptions("requeue", bindFlag(false, func(options *Options) *bool { return &options.NoRequeue })),
	declareOptions(`output/o= error/e= input/i= chdir/D= comment= export= export-file= get-user-env mail-type=
		mail-user= open-mode= parsable quiet/Q verbose/v wait/W wait-all-nodes= wrap= wckey= signal= profile=
		acctg-freq= propagate cpu-freq= gpu-freq= gpu-bind= mem-bind= tres-bind= no-kill/k container= container-id=
		network= ignore-pbs gid= extra= stepmgr oom-kill-step`, func(*Options, string) error { return nil }),
	declareOptions(`licenses/L= oversubscribe/s overcommit/O contiguous spread-job switches= deadline= time-min=
		priority= prefer= mincpus= tmp= core-spec/S= thread-spec= extra-node-info/B= sockets-per-node=
		cores-per-socket= threads-per-core= hint= ntasks-per-core= ntasks-per-socket= ntasks-per-gpu=
		gpus-per-socket= gres-flags= tres-per-task= distribution/m= nodefile/F= clusters/M= cluster-constraint=
		bb= bbf= batch= reboot delay-boot= mcs-label= use-min-nodes kill-on-invalid-dep= segment= test-only uid=`, nil),
)

func bindCount(maxValue int, selectField func(*Options) *int) applyFunc {
	return func(options *Options, valueText string) (err error) {
		*selectField(options), err = conf.ParseInt(valueText, 1, maxValue)
		return err
	}
}

func bindText(selectField func(*Options) *string) applyFunc {
	return func(options *Options, valueText string) error {
		*selectField(options) = valueText
		return nil
	}
}

func bindFlag(flagValue bool, selectField func(*Options) *bool) applyFunc {
	return func(options *Options, _ string) error {
		*selectField(options) = flagValue
		return nil
	}
}

func bindMemory(scope site.MemoryScope) applyFunc {
	return func(options *Options, valueText string) error {
		if options.Memory.Scope != site.MemoryUnset && options.Memory.Scope != scope {
			return errors.New("--mem, --mem-per-cpu and --mem-per-gpu are mutually exclusive")
		}
		amount, err := conf.ParseMemory(valueText)
		options.Memory = site.Memory{MiB: amount, Scope: scope}
		if amount == 0 {
			options.Memory.Scope = site.MemoryPerNode
		}
		return err
	}
}

// bindGPUs parses [TYPE:]COUNT.
func bindGPUs(selectField func(*Options) *int) applyFunc {
	return func(options *Options, valueText string) (err error) {
		if gpuType, countText, hasType := strings.Cut(valueText, ":"); hasType {
			options.GPUType, valueText = strings.ToLower(gpuType), countText
		}
		*selectField(options), err = conf.ParseInt(valueText, 0, maxCount)
		return err
	}
}

func setNodeCount(options *Options, valueText string) (err error) {
	minText, maxText, isRange := strings.Cut(valueText, "-")
	options.MinNodes, err = conf.ParseInt(minText, 1, maxCount)
	options.MaxNodes = options.MinNodes
	if err == nil && isRange {
		options.MaxNodes, err = conf.ParseInt(maxText, options.MinNodes, maxCount)
	}
	return err
}

func setGRES(options *Options, valueText string) error {
	if strings.EqualFold(valueText, "none") {
		options.GPUsPerNode = 0
		return nil
	}
	gresName, gpuType, gpuCount, err := conf.ParseGRES(strings.TrimPrefix(valueText, "gres/"))
	if strings.Contains(valueText, ",") || gresName != "gpu" {
		return fmt.Errorf("%.40q is not modelled: a job may request GPUs of one type, and no other GRES", valueText)
	}
	options.GPUsPerNode, options.GPUType = min(gpuCount, maxCount), gpuType
	return err
}

func setExclusive(options *Options, valueText string) error {
	if valueText != "" {
		return fmt.Errorf("%.40q affects scheduling, and is not modelled", valueText)
	}
	options.IsExclusive = true
	return nil
}

func setConstraint(options *Options, valueText string) error {
	if strings.ContainsAny(valueText, "[]*()") || strings.Contains(valueText, "|") &&
		strings.ContainsAny(valueText, "&,") {
		return fmt.Errorf("%.40q is not modelled: join features with only & or only |", valueText)
	}
	options.Constraint = nil
	for alternative := range strings.SplitSeq(valueText, "|") {
		options.Constraint = append(options.Constraint, strings.Split(strings.ReplaceAll(alternative, ",", "&"), "&"))
	}
	return nil
}

// setBegin parses now[+COUNT[UNIT]]. Any other value is stored for the caller to parse with the machine's clock.
func setBegin(options *Options, valueText string) error {
	offset, isRelative := strings.CutPrefix(strings.ToLower(valueText), "now")
	if !isRelative || offset == "" {
		options.BeginTime = strings.TrimPrefix(offset, "now")
		return nil
	}
	countText := strings.TrimRight(offset, "abcdefghijklmnopqrstuvwxyz")
	unitName := strings.TrimSuffix(cmp.Or(offset[len(countText):], "second"), "s")
	unitIndex, unitErr := suggest.MatchName("unit", unitName, []string{"second", "minute", "hour", "day", "week"})
	unitCount, err := conf.ParseInt(countText, 0, 1e9)
	unit := []sim.Time{sim.Second, sim.Minute, sim.Hour, sim.Day, 7 * sim.Day}[unitIndex]
	options.BeginDelay = min(sim.Time(unitCount), sim.MaxInputTime/unit) * unit
	return cmp.Or(err, unitErr)
}

// setArray parses ranges such as 0-15:4,20, and a throttle such as %2.
func setArray(options *Options, valueText string) (err error) {
	options.Array = &site.Array{}
	rangesText, throttleText, hasThrottle := strings.Cut(valueText, "%")
	if hasThrottle {
		if options.Array.MaxRunning, err = conf.ParseInt(throttleText, 0, maxCount); err != nil {
			return err
		}
	}
	for rangeText := range strings.SplitSeq(strings.Trim(rangesText, "[]"), ",") {
		rangeText, stepText, _ := strings.Cut(rangeText, ":")
		firstText, lastText, isRange := strings.Cut(rangeText, "-")
		if !isRange {
			lastText = firstText
		}
		firstIndex, firstErr := conf.ParseInt(firstText, 0, maxArrayIndex)
		lastIndex, lastErr := conf.ParseInt(lastText, firstIndex, maxArrayIndex)
		step, stepErr := conf.ParseInt(cmp.Or(stepText, "1"), 1, maxArrayIndex)
		if err := cmp.Or(firstErr, lastErr, stepErr); err != nil {
			return err
		}
		if len(options.Array.Indexes)+(lastIndex-firstIndex)/step > maxArrayIndex {
			return errors.New("the array exceeds the limit of 4,000,001 tasks")
		}
		for arrayIndex := firstIndex; arrayIndex <= lastIndex; arrayIndex += step {
			options.Array.Indexes = append(options.Array.Indexes, arrayIndex)
		}
	}
	slices.Sort(options.Array.Indexes)
	options.Array.Indexes = slices.Compact(options.Array.Indexes)
	return nil
}

// ParseDependencies parses the value of --dependency.
func ParseDependencies(valueText string) (site.Dependencies, error) {
	dependencies := site.Dependencies{IsAnySufficient: strings.Contains(valueText, "?")}
	if dependencies.IsAnySufficient && strings.Contains(valueText, ",") {
		return dependencies, errors.New(`the separators "," and "?" cannot be mixed`)
	}
	for dependencyText := range strings.SplitSeq(strings.ReplaceAll(valueText, "?", ","), ",") {
		typeName, jobIDs, hasType := strings.Cut(dependencyText, ":")
		if strings.EqualFold(dependencyText, "singleton") {
			dependencies.List = append(dependencies.List, site.Dependency{Type: site.Singleton})
			continue
		}
		if !hasType {
			typeName, jobIDs = "afterany", dependencyText
		}
		// Burst buffers are not modelled, so there is no stage-out to wait for.
		if strings.EqualFold(typeName, "afterburstbuffer") {
			typeName = "afterany"
		}
		typeIndex, err := suggest.MatchName("dependency type", typeName, site.DependencyTypeNames[:site.Singleton])
		if err != nil {
			return dependencies, err
		}
		for operand := range strings.SplitSeq(jobIDs, ":") {
			dependency, err := parseDependency(site.DependencyType(typeIndex), operand)
			if err != nil {
				return dependencies, err
			}
			dependencies.List = append(dependencies.List, dependency)
		}
	}
	return dependencies, nil
}

func parseDependency(dependencyType site.DependencyType, operand string) (site.Dependency, error) {
	jobID, minutesText, hasDelay := strings.Cut(operand, "+")
	dependency := site.Dependency{Type: dependencyType, JobID: strings.TrimSuffix(jobID, "_*")}
	switch {
	case dependency.JobID == "":
		return dependency, errors.New("a job id is empty")
	case !hasDelay:
		return dependency, nil
	case dependencyType != site.After:
		return dependency, errors.New("only the type after accepts +MINUTES")
	}
	minutes, err := conf.ParseInt(minutesText, 0, maxCount)
	dependency.Delay = sim.Time(minutes) * sim.Minute
	return dependency, err
}
