package exercise

import (
	"slices"
	"strconv"

	"schedlab/scenarios/config"
	"schedlab/sim"
)

// The capacities of a shared node. Memory is in GiB.
const (
	cpusPerNode   = 4
	memoryPerNode = 8
	gpusPerNode   = 4
)

// maxJobKeyCount is the capacity of the table of a sampled job.
const maxJobKeyCount = 8

// A jobSampler samples the jobs of one workload, in order of arrival.
type jobSampler struct {
	template   *Template
	random     *sim.Rand
	nodeCount  int
	complexity complexity
	jobIndex   int
	submitTime sim.Time
}

// sampleJobs returns the jobCount [[job]] entries of a workload. Each entry has a sampled value for each of
// optionalKeys.
func (s jobSampler) sampleJobs(jobCount int, optionalKeys []optionalKey) []config.Table {
	jobs := make([]config.Table, jobCount)
	for s.jobIndex = range jobs {
		job := slices.Insert(s.template.sampleJob(&s), 0,
			config.Field{Key: "id", Value: config.NewString(string(rune('A' + s.jobIndex)))})
		for _, key := range optionalKeys {
			job = append(job, config.Field{Key: key.name, Value: key.choices[s.random.IntN(len(key.choices))]})
		}
		jobs[s.jobIndex] = job
	}
	return jobs
}

func (s *jobSampler) sampleInteger(minValue, maxValue int) int {
	return minValue + s.random.IntN(maxValue-minValue+1)
}

// sampleDuration returns minSteps to maxSteps times the template's time resolution.
func (s *jobSampler) sampleDuration(minSteps, maxSteps int) sim.Time {
	return sim.Time(s.sampleInteger(minSteps, maxSteps)) * s.template.TimeResolution
}

// sampleArrival returns the submit time: 0 for the first job, and otherwise at most maxSteps after the previous submit
// time.
func (s *jobSampler) sampleArrival(maxSteps int) config.Field {
	if s.jobIndex > 0 {
		s.submitTime += s.sampleDuration(0, maxSteps)
	}
	return newNumberField(s.template.arrivalKey, s.submitTime.Seconds())
}

// sampleBatchJob returns the keys of a job of the batch machine that requests resources.
func (s *jobSampler) sampleBatchJob(resources ...config.Field) config.Table {
	runtime := s.sampleDuration(1, 6)
	job := append(make(config.Table, 0, maxJobKeyCount), s.sampleArrival(1))
	job = append(job, resources...)
	limit := runtime
	if s.complexity >= overestimatedLimits {
		limit += s.sampleDuration(0, 3)
	}
	job = append(job, newNumberField("runtime", runtime.Seconds()), newNumberField("limit", limit.Seconds()))
	if s.complexity >= variedPriorities {
		job = append(job, newNumberField("priority", s.sampleInteger(1, 3)))
	}
	return job
}

func newNumberField[Number int | float64](key string, number Number) config.Field {
	return config.Field{Key: key, Value: config.NewNumber(float64(number))}
}

func formatGibibytes(amount int) config.Value { return config.NewString(strconv.Itoa(amount) + "G") }

func sampleWholeNodeJob(sampler *jobSampler) config.Table {
	return sampler.sampleBatchJob(newNumberField("nodes", sampler.sampleInteger(1, sampler.nodeCount)))
}

func sampleSharedNodeJob(sampler *jobSampler) config.Table {
	return sampler.sampleBatchJob(
		newNumberField("cpus", sampler.sampleInteger(1, cpusPerNode)),
		config.Field{Key: "memory", Value: formatGibibytes(2 * sampler.sampleInteger(1, memoryPerNode/2-1))})
}

func sampleGPUJob(sampler *jobSampler) config.Table {
	return sampler.sampleBatchJob(
		newNumberField("cpus", 2*sampler.sampleInteger(1, cpusPerNode-1)),
		newNumberField("gpus", sampler.sampleInteger(1, gpusPerNode)))
}

func sampleProcess(sampler *jobSampler) config.Table {
	return config.Table{sampler.sampleArrival(3), newNumberField("burst", sampler.sampleDuration(1, 8).Seconds())}
}

func sampleTasksJob(sampler *jobSampler) config.Table {
	runtimes := config.Value{Kind: config.List}
	for range sampler.sampleInteger(2, sampler.nodeCount+1) {
		runtimes.Items = append(runtimes.Items, config.NewNumber(sampler.sampleDuration(1, 6).Seconds()))
	}
	return config.Table{sampler.sampleArrival(2), {Key: "runtime", Value: runtimes}}
}
