package theory

import (
	"math"
	"slices"

	"schedlab/scenarios/workload"
	"schedlab/sim"
	"schedlab/sim/tasks"
)

// minPeriodOverlap is the minimum fraction of the combined period during which all generators must be active for their
// superposition to be considered stationary.
const minPeriodOverlap = 0.95

// An arrivalProcess is the superposition of the generators that have an arrival rate.
type arrivalProcess struct {
	jobCount int
	// The rates are per second, and workRate is in seconds of work.
	jobRate, taskRate, workRate float64
	// All generators are expected to be active from startTime to endTime, in seconds.
	startTime, endTime float64
	// isPoisson is true if every generator has exponential interarrival times.
	isPoisson, isStationary bool
	jobs                    jobProperties
	serviceTime             serviceDistribution
	rateByDecisionClass     map[decisionClass]float64
}

// jobProperties summarize a sample of the generated jobs.
type jobProperties struct {
	minTaskCount, maxTaskCount int
	// hasDependentTasks is true if the tasks of a job share a runtime sample or have a dependency graph.
	hasDependentTasks, hasOptionalTasks bool
	// hasPatternedRuntimes is true if runtimes are rounded or cyclic.
	hasPatternedRuntimes, hasEstimates bool
}

func analyzeGenerators(generators []*workload.Generator) *arrivalProcess {
	process := &arrivalProcess{isPoisson: true, jobs: jobProperties{minTaskCount: math.MaxInt}}
	process.rateByDecisionClass = map[decisionClass]float64{}
	var startTimes, endTimes []float64
	for _, generator := range generators {
		meanInterarrival := generator.Interarrival.Mean()
		if generator.JobCount < 2 || meanInterarrival == 0 || math.IsInf(meanInterarrival, 0) {
			continue
		}
		startTime := generator.NewWorkload().PeekSubmitTime().Seconds()
		startTimes = append(startTimes, startTime)
		endTimes = append(endTimes, startTime+meanInterarrival*float64(generator.JobCount))
		process.addGenerator(generator, 1/meanInterarrival)
	}
	if process.jobRate > 0 {
		process.startTime, process.endTime = slices.Max(startTimes), slices.Min(endTimes)
		combinedPeriod := slices.Max(endTimes) - slices.Min(startTimes)
		process.isStationary = process.endTime-process.startTime >= minPeriodOverlap*combinedPeriod
		process.serviceTime.computeMoments()
	}
	return process
}

func (a *arrivalProcess) addGenerator(generator *workload.Generator, jobRate float64) {
	a.jobCount += generator.JobCount
	a.jobRate += jobRate
	a.isPoisson = a.isPoisson && generator.Interarrival.Kind == sim.Exponential
	if generator.Resolution() > sim.Microsecond || generator.HasCyclicClasses() {
		a.jobs.hasPatternedRuntimes = true
	}
	// SampleJobs is deterministic, and it succeeded when the scenario was loaded.
	_, _ = generator.SampleJobs(func(job *sim.Job) {
		detail := tasks.GetDetail(job)
		detail.Resolution = generator.Resolution()
		a.addJobClass(detail, jobRate/workload.SampleSize)
	})
}

// addJobClass adds the class of jobs described by detail, with the arrival rate jobRate.
func (a *arrivalProcess) addJobClass(detail *tasks.Detail, jobRate float64) {
	distribution := detail.Distribution
	if detail.Runtimes != nil {
		distribution = sim.NewConstantDistribution(detail.Runtimes[0].Seconds())
	}
	a.taskRate += jobRate * float64(detail.TaskCount)
	a.workRate += jobRate * detail.ComputeMeanWork()
	a.serviceTime.addComponent(distribution, jobRate)
	a.rateByDecisionClass[decisionClass{detail.GetSchedulerName(), detail.DecisionTime, detail.TaskCount}] += jobRate

	properties := &a.jobs
	properties.minTaskCount = min(properties.minTaskCount, detail.TaskCount)
	properties.maxTaskCount = max(properties.maxTaskCount, detail.TaskCount)
	properties.hasDependentTasks = properties.hasDependentTasks || detail.SharesSample || detail.Graph != nil
	properties.hasOptionalTasks = properties.hasOptionalTasks || detail.HasOptionalTasks()
	properties.hasEstimates = properties.hasEstimates || detail.Estimates != nil
	properties.hasPatternedRuntimes = properties.hasPatternedRuntimes || distribution.Kind == sim.Cycle
}
