package trace

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // for systems without a time zone database

	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/internal/input"
)

// Options is the [trace] table of a scenario.
type Options struct {
	File string
	ReadOptions
	// ElasticFraction is the fraction of jobs that are converted to elastic jobs.
	ElasticFraction float64

	maxJobCount int
	// from and until may be dates, so they are parsed once the trace's epoch is known.
	from, until       config.Value
	compressionFactor float64
	inflationFactor   float64
	useExactEstimates bool
	overrun           overrunMode
	partitionFilter   config.Value
	partitionMode     partitionMode
	cpusPerNode       int
	priority          config.Value
}

// LatestRevision is the default of trace.revision.
const LatestRevision = int(input.LatestRevision)

// ReadOptions are the options that determine how a file is parsed. The zero value detects the format.
type ReadOptions struct {
	Format Format
	// Revision is the input.Revision of the readers, or 0 for the latest.
	Revision              int
	cluster, timeZoneName string
}

func (o ReadOptions) buildInputOptions() input.Options {
	options := input.Options{Revision: input.Revision(cmp.Or(o.Revision, LatestRevision)), Cluster: o.cluster}
	if o.timeZoneName != "" {
		options.TimeZone, _ = time.LoadLocation(o.timeZoneName) // validated by parseTimeZoneName
	}
	return options
}

// Keys is the schema of the [trace] table.
var Keys = config.Keys[Options]{
	bindOption("file", "file name", "the trace file, relative to the scenario; required",
		config.Value.ParseString, func(o *Options) *string { return &o.File }),
	bindOption("format", "text", "the format, if it is not detected: "+strings.Join(FormatNames[1:], ", "),
		parseFormat, func(o *Options) *Format { return &o.Format }),
	bindOption("first", "integer", "keep at most this number of jobs",
		config.NewIntParser(1, math.MaxInt32), func(o *Options) *int { return &o.maxJobCount }),
	bindOption("from", "time or date",
		"begin at this time or date, with the jobs that are running and waiting then in the log",
		config.Value.GetRawValue, func(o *Options) *config.Value { return &o.from }),
	bindOption("until", "time or date", "keep jobs submitted before this time or date",
		config.Value.GetRawValue, func(o *Options) *config.Value { return &o.until }),
	bindOption("compress", "factor", "divide arrival times by this factor",
		config.NewFloatParser(0.01, 1e9), func(o *Options) *float64 { return &o.compressionFactor }),
	bindOption("inflate", "factor",
		"shuffle and copy the jobs until they request this multiple of the GPUs; none then ends",
		config.NewFloatParser(0.001, 100), func(o *Options) *float64 { return &o.inflationFactor }),
	bindOption("estimates", "text", `"exact" sets each time limit to the runtime`,
		newSwitchParser("logged", "exact"), func(o *Options) *bool { return &o.useExactEstimates }),
	bindOption("overrun", "text",
		`"extend" raises each time limit to the runtime; "kill" enforces it under the recorded policy too`,
		parseOverrunMode, func(o *Options) *overrunMode { return &o.overrun }),
	bindOption("elastic", "fraction", "make this fraction of the jobs elastic, from half their size to double",
		config.NewFloatParser(0, 1), func(o *Options) *float64 { return &o.ElasticFraction }),
	bindOption("partition", "text or list", "keep only the jobs of this partition, or of a list of them",
		config.Value.GetRawValue, func(o *Options) *config.Value { return &o.partitionFilter }),
	bindOption("partitions", "text",
		`"pool" runs all partitions on one pool; "types" makes each the node type of its name`,
		parsePartitionMode, func(o *Options) *partitionMode { return &o.partitionMode }),
	bindOption("cpus_per_node", "integer", "count CPUs rather than nodes, for a site where jobs share nodes",
		config.NewIntParser(1, 100_000), func(o *Options) *int { return &o.cpusPerNode }),
	bindOption("cluster", "text", "keep only the jobs of this cluster of a sacct log",
		config.Value.ParseString, func(o *Options) *string { return &o.cluster }),
	bindOption("timezone", "text",
		`the time zone of a sacct log, like "Europe/Berlin"; default inferred from elapsed times`,
		parseTimeZoneName, func(o *Options) *string { return &o.timeZoneName }),
	bindOption("revision", "integer",
		"the revision of the readers; 1 keeps the schedule of a recording in format 1; default the latest",
		config.NewIntParser(1, LatestRevision), func(o *Options) *int { return &o.Revision }),
	bindOption("priority", "table or text",
		`a priority for each QOS, like { high = 10 }, or "logged" for Slurm's total; default 1 for all`,
		config.Value.GetRawValue, func(o *Options) *config.Value { return &o.priority }),
}

func bindOption[V any](
	name, valueType, help string, parseValue func(config.Value) (V, error), selectField func(*Options) *V,
) config.Key[Options] {
	return config.BindKey(config.KeyInfo{Name: name, Type: valueType, Help: help}, parseValue, selectField)
}

func parseTimeZoneName(value config.Value) (string, error) {
	zoneName, err := value.ParseString()
	if err != nil {
		return "", err
	}
	// The zone "Local" is rejected, because results must not depend on the host.
	if _, err := time.LoadLocation(zoneName); err != nil || zoneName == "Local" {
		return "", fmt.Errorf(`%.60q is not an IANA time zone like "Europe/Berlin" or "UTC"`, zoneName)
	}
	return zoneName, nil
}

// overrunMode specifies how a job is handled if its runtime exceeds its time limit.
type overrunMode int

const (
	// overrunUnset kills the job, except in a replay of the recorded schedule.
	overrunUnset overrunMode = iota
	overrunKill
	overrunExtend
)

func parseOverrunMode(value config.Value) (overrunMode, error) {
	enumIndex, err := config.NewEnumParser("value", "kill", "extend")(value)
	return overrunKill + overrunMode(enumIndex), err
}

func parseFormat(value config.Value) (Format, error) {
	enumIndex, err := config.NewEnumParser("format", FormatNames...)(value)
	return Format(enumIndex), err
}

// newSwitchParser returns a parser that converts falseName to false and trueName to true.
func newSwitchParser(falseName, trueName string) func(config.Value) (bool, error) {
	return func(value config.Value) (bool, error) {
		enumIndex, err := config.NewEnumParser("value", falseName, trueName)(value)
		return enumIndex == 1, err
	}
}
