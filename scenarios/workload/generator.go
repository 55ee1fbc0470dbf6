// Package workload generates synthetic jobs. Each key has its own random stream, which is forked for each job
// index, so changing one key does not change the samples of the other keys.
package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/format"
)

// MaxJobCount is the maximum total of the job counts of a scenario's generators.
const MaxJobCount = 100_000_000

// LoadBeforeRoundKey is the key that applies load to the unrounded runtimes, as in format 1.
const LoadBeforeRoundKey = "load_before_round"

// A Generator is one [[generate]] entry. It is immutable once its scenario is loaded.
type Generator struct {
	JobCount int
	// Interarrival is the distribution of the time between arrivals, in seconds. The key every or load sets it.
	Interarrival sim.Distribution
	// A job's id is IDPrefix followed by FirstIDNumber plus the job's index.
	IDPrefix      string
	FirstIDNumber int
	Position      config.Position

	offeredLoad       float64
	isLoadBeforeRound bool
	resolution        sim.Time
	submitTime        sim.Distribution
	model             *machines.Model
	stream            sim.Rand
	// classSampler selects an index in templates, which has one element for each option of the class key.
	classSampler keySampler
	templates    []jobTemplate
}

var generatorKeys = config.Keys[Generator]{
	config.BindKey(config.KeyInfo{Name: "count", Help: "the job count"},
		config.NewIntParser(0, MaxJobCount), func(g *Generator) *int { return &g.JobCount }),
	config.BindKey(config.KeyInfo{Name: "load", Help: "Poisson arrivals that offer this fraction of the capacity"},
		config.NewFloatParser(1e-6, 1e6), func(g *Generator) *float64 { return &g.offeredLoad }),
	config.BindKey(config.KeyInfo{Name: "every", Help: "the interarrival time, or its distribution; default 0"},
		config.Value.ParseDistribution, func(g *Generator) *sim.Distribution { return &g.Interarrival }),
	{
		KeyInfo: config.KeyInfo{Name: "submit", Help: "the first arrival time, or a distribution of all arrival times"},
		Set:     (*Generator).setSubmitTime,
	},
	config.BindKey(config.KeyInfo{Name: "round", Help: "rounds arrivals, runtimes and limits up to a multiple of this"},
		config.Value.ParsePositiveDuration, func(g *Generator) *sim.Time { return &g.resolution }),
	config.BindKey(config.KeyInfo{Name: LoadBeforeRoundKey, Help: "if true, load ignores the work that round adds"},
		config.Value.ParseBool, func(g *Generator) *bool { return &g.isLoadBeforeRound }),
	{
		KeyInfo: config.KeyInfo{Name: "id", Help: "a prefix for the ids, which then count from 1"},
		Set:     (*Generator).setIDPrefix,
	},
}

// Keys returns the keys that a generator accepts in addition to the job keys.
func Keys() config.KeyInfos { return generatorKeys.ListKeyInfos() }

func isGeneratorKey(keyName string) bool { return slices.Contains(Keys().ListNames(), keyName) }

func (g *Generator) setSubmitTime(rawValue config.Value) (err error) {
	if firstArrival, err := rawValue.ParseTime(g.model.Clock); err == nil {
		g.submitTime = sim.NewConstantDistribution(firstArrival.Seconds())
		return nil
	}
	g.submitTime, err = rawValue.ParseDistribution()
	return err
}

func (g *Generator) setIDPrefix(rawValue config.Value) error {
	prefix, err := rawValue.ParseString()
	g.IDPrefix = format.SanitizeText(prefix)
	g.FirstIDNumber = 1
	return err
}

// ReadGenerator validates entryValue, a [[generate]] entry. No other generator may use stream.
func ReadGenerator(
	entryValue config.Value, model *machines.Model, classes machines.Classes, stream sim.Rand,
) (*Generator, error) {
	table, err := entryValue.ParseTable()
	if err != nil {
		return nil, err
	}
	if err := validateKeyNames(table, model); err != nil {
		return nil, err
	}
	generator := &Generator{
		Interarrival: sim.NewConstantDistribution(0),
		Position:     entryValue.Position,
		submitTime:   sim.NewConstantDistribution(0),
		model:        model,
		stream:       stream,
	}
	jobFields := table.Without(Keys().ListNames()...)
	isJobField := func(field config.Field) bool { return jobFields.Has(field.Key) }
	if err := generator.readGeneratorFields(slices.DeleteFunc(slices.Clone(table), isJobField)); err != nil {
		return nil, err
	}
	if err := generator.readTemplates(jobFields, classes); err != nil {
		return nil, err
	}
	if err := generator.applyOfferedLoad(); err != nil {
		return nil, err
	}
	return generator, generator.validateArrivals()
}

func validateKeyNames(table config.Table, model *machines.Model) error {
	knownKeys := append(Keys(), config.KeyInfo{Name: "class"})
	for _, key := range model.JobKeys {
		if !isGeneratorKey(key.Name) {
			knownKeys = append(knownKeys, key)
		}
	}
	return knownKeys.VisitFields(table, func(int, config.Value) error { return nil })
}

func (g *Generator) readGeneratorFields(fields config.Table) error {
	if err := generatorKeys.ReadTable(g, fields); err != nil {
		return err
	}
	switch {
	case !fields.Has("count"):
		return errors.New("count is required (example: count = 200)")
	case fields.Has("load") && fields.Has("every"):
		return errors.New("set load or every, not both")
	case g.submitTime.Kind != sim.Fixed && (fields.Has("load") || fields.Has("every")):
		return errors.New("a distribution of submit times cannot be combined with load or every")
	}
	return nil
}

// applyOfferedLoad derives Interarrival from the load key. It computes the mean work even if load is unset, because
// that validates the job keys.
func (g *Generator) applyOfferedLoad() error {
	work, err := g.computeMeanUnroundedWork()
	if err != nil || g.offeredLoad == 0 {
		return err
	}
	if g.resolution > 0 && !g.isLoadBeforeRound {
		work = work.Add(g.estimateRoundingWork(), 1)
	}
	meanWork := work.Max()
	if meanWork == 0 || math.IsInf(meanWork, 0) {
		return errors.New("load requires a positive, finite mean work per job; set every instead")
	}
	meanInterarrival := meanWork / g.offeredLoad / g.model.Capacity
	g.Interarrival = sim.Distribution{Kind: sim.Exponential, Args: []float64{meanInterarrival}}
	return nil
}

// validateArrivals rejects arrivals that would exceed sim.MaxActiveJobs or sim.MaxSimulationTime during a run.
func (g *Generator) validateArrivals() error {
	meanInterarrival := g.Interarrival.Mean()
	switch {
	case meanInterarrival == 0 && g.JobCount > sim.MaxActiveJobs:
		return fmt.Errorf("a count above %s requires every or load", format.GroupThousands(sim.MaxActiveJobs))
	case g.Interarrival.Kind != sim.Pareto && meanInterarrival*float64(g.JobCount-1) > sim.MaxSimulationTime.Seconds():
		return errors.New("the arrivals would span more than 100,000 years; decrease count or every, or increase load")
	}
	return nil
}

// DependsOnSeed reports whether another seed could generate different jobs.
func (g *Generator) DependsOnSeed() bool {
	return g.Interarrival.IsRandom() || g.submitTime.IsRandom() || g.classSampler.distribution.IsRandom() ||
		slices.ContainsFunc(g.templates, jobTemplate.isRandom)
}

// Resolution returns the value of the round key, or 0.
func (g *Generator) Resolution() sim.Time { return g.resolution }

// HasCyclicClasses reports whether classes are assigned round-robin.
func (g *Generator) HasCyclicClasses() bool { return g.classSampler.distribution.Kind == sim.Cycle }
