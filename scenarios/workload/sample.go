package workload

import (
	"fmt"
	"math"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// A sampleFunc returns the sample of one key, for one job.
type sampleFunc func(sampler *keySampler) float64

// newSampleFunc returns the sampleFunc of the job at jobIndex.
func newSampleFunc(jobIndex int) sampleFunc {
	return func(sampler *keySampler) float64 {
		stream := sampler.stream.Fork(uint64(jobIndex))
		return sampler.distribution.SampleValue(stream.Float(), jobIndex)
	}
}

// GenerateJob returns the job at jobIndex, without its submit time.
func (g *Generator) GenerateJob(jobIndex int) (sim.Job, error) {
	var job sim.Job
	err := g.fillJob(&job, g.model.NewJobBuilder(), jobIndex)
	return job, err
}

// EncodeJob returns the keys of the job at jobIndex, with each distribution replaced by its sample.
func (g *Generator) EncodeJob(jobIndex int) config.Table {
	sampleKey := newSampleFunc(jobIndex)
	template := &g.templates[int(sampleKey(&g.classSampler))]
	jobTable := template.fields
	for i := range template.samplers {
		sampler := &template.samplers[i]
		jobTable = jobTable.With(sampler.key.Name, sampler.convertSample(sampleKey(sampler)))
	}
	return jobTable
}

// fillJob stores the job at jobIndex in job. It overwrites builder.
func (g *Generator) fillJob(job *sim.Job, builder machines.JobBuilder, jobIndex int) error {
	err := g.buildJob(job, builder, newSampleFunc(jobIndex))
	seedStream := g.stream.Fork(uint64(jobIndex))
	job.ID = g.FormatJobID(jobIndex)
	job.Seed = seedStream.Uint64()
	if err != nil {
		return g.Position.WrapError(fmt.Sprintf("generated job %q", job.ID), err)
	}
	g.model.FinishGeneratedJob(job, jobIndex, g.resolution)
	g.model.RoundJob(job, g.resolution)
	return nil
}

// buildJob stores in job the result of one call of sampleKey for each sampled key. It overwrites builder.
func (g *Generator) buildJob(job *sim.Job, builder machines.JobBuilder, sampleKey sampleFunc) error {
	template := &g.templates[0]
	if len(g.templates) > 1 {
		template = &g.templates[int(sampleKey(&g.classSampler))]
	}
	builder.CopyFrom(template.constants)
	for i := range template.samplers {
		sampler := &template.samplers[i]
		if err := builder.SetKey(sampler.keyIndex, sampler.convertSample(sampleKey(sampler))); err != nil {
			return g.Position.WrapError(sampler.key.Name, err)
		}
	}
	return builder.BuildJob(job)
}

// computeMeanUnroundedWork returns the expected work per job before rounding, which does not depend on the seed.
func (g *Generator) computeMeanUnroundedWork() (meanWork machines.ResourceWork, err error) {
	var totalWork machines.ResourceWork
	hasInfiniteMean, err := g.SampleJobs(func(job *sim.Job) {
		totalWork = totalWork.Add(g.model.ComputeResourceWork(job), 1)
	})
	if hasInfiniteMean {
		return machines.ResourceWork{math.Inf(1)}, err
	}
	return totalWork.Divide(SampleSize), err
}

// estimateRoundingWork returns the expected work that the round key adds to a job. Rounding is not linear, so every key
// is sampled on the lattice. Rounding adds less than the resolution to a runtime, so a heavy tail does not bias the
// estimate.
func (g *Generator) estimateRoundingWork() machines.ResourceWork {
	var job sim.Job
	builder := g.model.NewJobBuilder()
	var addedWork machines.ResourceWork
	for pointIndex := range SampleSize {
		// An extreme quantile may be invalid. The run reports the error if it samples such a job.
		if g.buildJob(&job, builder, newLatticeSampleFunc(pointIndex)) == nil {
			unroundedWork := g.model.ComputeResourceWork(&job)
			g.model.RoundJob(&job, g.resolution)
			addedWork = addedWork.Add(g.model.ComputeResourceWork(&job).Add(unroundedWork, -1), 1)
		}
	}
	return addedWork.Divide(SampleSize)
}

// latticeStrides are coprime with SampleSize, so each dimension of the lattice visits every quantile once.
var latticeStrides = [...]int{1, 3119, 2083, 1391, 971, 647, 4201, 1777}

// newLatticeSampleFunc returns a sampleFunc for the lattice point at pointIndex. Each call of that function uses the
// next dimension.
func newLatticeSampleFunc(pointIndex int) sampleFunc {
	dimension := 0
	return func(sampler *keySampler) float64 {
		dimension++
		latticePoint := pointIndex * latticeStrides[dimension%len(latticeStrides)] % SampleSize
		return sampler.distribution.SampleValue((float64(latticePoint)+0.5)/SampleSize, pointIndex)
	}
}

// SampleSize is the number of jobs that SampleJobs visits. It is divisible by every option count up to 10.
const SampleSize = 5040

// SampleJobs calls visitJob with a deterministic, representative sample of SampleSize jobs. Work is linear in each
// continuous key, so those keys are set to their exact means, which a random sample of a heavy-tailed distribution
// would underestimate. The discrete keys are sampled on a lattice that preserves their frequencies.
func (g *Generator) SampleJobs(visitJob func(*sim.Job)) (hasInfiniteMean bool, err error) {
	var job sim.Job
	builder := g.model.NewJobBuilder()
	for pointIndex := range SampleSize {
		sampleLattice := newLatticeSampleFunc(pointIndex)
		err := g.buildJob(&job, builder, func(sampler *keySampler) float64 {
			if sampler.options == nil && !sampler.key.IsInteger {
				mean := sampler.distribution.Mean()
				hasInfiniteMean = hasInfiniteMean || math.IsInf(mean, 0)
				return mean
			}
			return sampleLattice(sampler)
		})
		if err != nil {
			return false, err
		}
		visitJob(&job)
	}
	return hasInfiniteMean, nil
}
