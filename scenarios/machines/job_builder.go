package machines

import (
	"errors"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
)

// These limits apply to jobs from every source.
const (
	// MaxLabelLength is the maximum length in bytes of a job's id, user or name.
	MaxLabelLength = 1000
	MaxPriority    = 1e12
)

// A JobBuilder accumulates the keys of one job, from a file, a command or a generator.
type JobBuilder interface {
	// SetKey sets the key at keyIndex in Model.JobKeys.
	SetKey(keyIndex int, rawValue config.Value) error
	// CopyFrom replaces all keys with the keys of source, which must belong to the same model.
	CopyFrom(source JobBuilder)
	// BuildJob validates the combination of keys, and stores the result in job.
	BuildJob(job *sim.Job) error
}

// SetJobKeys sets every key of table in builder.
func (m *Model) SetJobKeys(builder JobBuilder, table config.Table) error {
	return m.JobKeys.VisitFields(table, builder.SetKey)
}

// ReadJob builds a job from table and its class in classes. The id is empty if table does not set it.
func (m *Model) ReadJob(table config.Table, classes Classes) (sim.Job, error) {
	var job sim.Job
	table, err := classes.ExpandJob(table)
	if err != nil {
		return job, err
	}
	builder := m.NewJobBuilder()
	if err := m.SetJobKeys(builder, table); err != nil {
		return job, err
	}
	err = builder.BuildJob(&job)
	return job, err
}

// A jobSchema declares the job keys of a model. Params contains the values of the model-specific keys.
type jobSchema[Params any] struct {
	keys     config.Keys[jobBuilder[Params]]
	defaults Params
	// completeJob validates params and sets the derived fields of job. It must not modify data referenced by params,
	// because copies of a builder share that data.
	completeJob func(job *sim.Job, params *Params) error
}

func (s *jobSchema[Params]) listJobKeys() config.KeyInfos { return s.keys.ListKeyInfos() }

func (s *jobSchema[Params]) NewJobBuilder() JobBuilder {
	return &jobBuilder[Params]{job: sim.Job{Priority: 1, Nodes: 1}, params: s.defaults, schema: s}
}

type jobBuilder[Params any] struct {
	job    sim.Job
	params Params
	schema *jobSchema[Params]
}

func (b *jobBuilder[Params]) SetKey(keyIndex int, rawValue config.Value) error {
	return b.schema.keys[keyIndex].Set(b, rawValue)
}

func (b *jobBuilder[Params]) CopyFrom(source JobBuilder) {
	if source, ok := source.(*jobBuilder[Params]); ok {
		*b = *source
	}
}

func (b *jobBuilder[Params]) BuildJob(job *sim.Job) error {
	err := b.schema.completeJob(&b.job, &b.params)
	*job = b.job
	return err
}

// prependCommonKeys returns the job keys of all models, followed by modelKeys.
func prependCommonKeys[Params any](
	clock sim.Clock, modelKeys config.Keys[jobBuilder[Params]],
) config.Keys[jobBuilder[Params]] {
	type builder = jobBuilder[Params]
	const priorityHelp = "the weight in the weighted metrics; some batch policies, and no others, " +
		"schedule higher values first; default 1"
	return append(config.Keys[builder]{
		config.BindKey(config.KeyInfo{Name: "id", Type: "text",
			Help: "the identifier in commands and reasons; default 1, 2, 3…"},
			readID, func(b *builder) *string { return &b.job.ID }),
		config.BindKey(config.KeyInfo{Name: "submit", Type: "time", Help: "the submit time; default 0"},
			newTimeParser(clock), func(b *builder) *sim.Time { return &b.job.Submit }),
		config.BindKey(config.KeyInfo{Name: "priority", Type: "number", Help: priorityHelp, IsInteger: true},
			config.NewFloatParser(0, MaxPriority), func(b *builder) *float64 { return &b.job.Priority }),
		config.BindKey(config.KeyInfo{Name: "user", Type: "text", Help: "the submitting user", IsInteger: true},
			readLabel, func(b *builder) *string { return &b.job.User }),
		config.BindKey(config.KeyInfo{Name: "name", Type: "text", Help: "a description"},
			readLabel, func(b *builder) *string { return &b.job.Name }),
	}, modelKeys...)
}

func newTimeParser(clock sim.Clock) func(config.Value) (sim.Time, error) {
	return func(rawValue config.Value) (sim.Time, error) { return rawValue.ParseTime(clock) }
}

func readLabel(rawValue config.Value) (string, error) {
	label, err := rawValue.ParseString()
	if len(label) > MaxLabelLength {
		return "", errors.New("is longer than 1,000 bytes")
	}
	return format.SanitizeText(label), err
}

func readID(rawValue config.Value) (string, error) {
	label, err := readLabel(rawValue)
	id := strings.TrimSpace(label)
	if id == "" && err == nil {
		return "", errors.New("is empty")
	}
	return id, err
}
