package workload

import (
	"errors"
	"math"
	"slices"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// A jobTemplate contains the job keys of one class of a generator.
type jobTemplate struct {
	fields config.Table
	// constants contains the keys that are equal for all jobs. samplers generate the other keys.
	constants machines.JobBuilder
	samplers  []keySampler
	// hasPerJobDistribution is true if a key in constants is a distribution that is sampled within each job.
	hasPerJobDistribution bool
}

func (t jobTemplate) isRandom() bool {
	return t.hasPerJobDistribution ||
		slices.ContainsFunc(t.samplers, func(sampler keySampler) bool { return sampler.distribution.IsRandom() })
}

// A keySampler samples the value of one key. If options is set, a sample is an index in options.
type keySampler struct {
	key          config.KeyInfo
	keyIndex     int
	distribution sim.Distribution
	options      []config.Value
	stream       sim.Rand
}

// convertSample returns the value of the key for sample.
func (s *keySampler) convertSample(sample float64) config.Value {
	if s.options != nil {
		return s.options[int(sample)]
	}
	if s.key.IsInteger {
		sample = math.Round(sample)
	}
	return config.Value{Kind: config.Sampled, Number: sample}
}

func (g *Generator) readSampler(key config.KeyInfo, rawValue config.Value) (keySampler, error) {
	distributionKind, options, err := rawValue.ParseDistributionCall()
	sampler := keySampler{key: key, distribution: sim.Distribution{Kind: distributionKind},
		stream: g.deriveStream(key.Name)}
	if err != nil || distributionKind == sim.Fixed || distributionKind >= sim.Choice {
		sampler.options = options
		for i := range options {
			sampler.distribution.Args = append(sampler.distribution.Args, float64(i))
		}
		return sampler, err
	}
	sampler.distribution, err = rawValue.ParseKeyDistribution(key)
	if err == nil && key.IsInteger && distributionKind == sim.Uniform {
		// Extend the range by 0.5 on each side, so that the bounds have equal probability after rounding.
		bounds := sampler.distribution.Args
		sampler.distribution.Args = []float64{bounds[0] - 0.5, bounds[1] + 0.5}
	}
	return sampler, err
}

// deriveStream returns the random stream of keyName. It does not advance g.stream.
func (g *Generator) deriveStream(keyName string) sim.Rand {
	stream := g.stream
	return sim.NewRandStream(stream.Uint64(), keyName)
}

func (g *Generator) readTemplates(fields config.Table, classes machines.Classes) error {
	classValue := fields.Get("class")
	classSampler, err := g.readSampler(config.KeyInfo{Name: "class"}, classValue)
	if err != nil || classSampler.options == nil {
		return classValue.Position.Errorf("class: expected a name, or choice(…) or cycle(…) of names")
	}
	g.classSampler = classSampler
	// A class name may be repeated to increase its weight. Each class is parsed once.
	templateByClass := map[string]jobTemplate{}
	for _, className := range classSampler.options {
		template, isCached := templateByClass[className.Text]
		if !isCached {
			template, err = g.readTemplate(fields, className, classes)
			if err != nil {
				return err
			}
			templateByClass[className.Text] = template
		}
		g.templates = append(g.templates, template)
	}
	return nil
}

func (g *Generator) readTemplate(
	fields config.Table, className config.Value, classes machines.Classes,
) (jobTemplate, error) {
	if className.Kind != config.Missing {
		expandedFields, err := classes.ExpandJob(fields.With("class", className))
		if err != nil {
			return jobTemplate{}, err
		}
		fields = expandedFields
	}
	template := jobTemplate{fields: fields, constants: g.model.NewJobBuilder()}
	err := g.model.JobKeys.VisitFields(fields, func(keyIndex int, rawValue config.Value) error {
		return g.addTemplateKey(&template, keyIndex, rawValue)
	})
	return template, err
}

func (g *Generator) addTemplateKey(template *jobTemplate, keyIndex int, rawValue config.Value) error {
	key := g.model.JobKeys[keyIndex]
	if isGeneratorKey(key.Name) {
		return errors.New("a generator does not inherit this key from a class; move it under [[generate]]")
	}
	sampler, err := g.readSampler(key, rawValue)
	switch {
	case err != nil && key.Name == "name":
		// A description is free text, which may resemble a malformed distribution.
		return template.constants.SetKey(keyIndex, rawValue)
	case err != nil:
		return err
	case key.AcceptsDistribution || sampler.distribution.Kind == sim.Fixed:
		template.hasPerJobDistribution = template.hasPerJobDistribution || sampler.distribution.IsRandom()
		return template.constants.SetKey(keyIndex, rawValue)
	}
	for _, option := range sampler.options {
		if err := g.model.NewJobBuilder().SetKey(keyIndex, option); err != nil {
			return err
		}
	}
	sampler.keyIndex = keyIndex
	template.samplers = append(template.samplers, sampler)
	return nil
}
