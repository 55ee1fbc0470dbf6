package theory

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

// The mean-field limit is accurate to a few percent with at least minMeanFieldWorkers workers, and on average
// minIdleWorkersPerChoice idle workers per choice.
const minMeanFieldWorkers, minIdleWorkersPerChoice = 50, 3

// A responseModel builds the prediction of the mean response. Each of its configure methods sets the prediction's name,
// adds the assumptions of one queueing model, and returns that model's formula.
type responseModel struct {
	*systemParameters
	serviceTime *serviceDistribution
	prediction  *Prediction
}

// predictMeanResponse evaluates the queueing model that is closest to the policy.
func (s *systemParameters) predictMeanResponse() Prediction {
	prediction := &Prediction{Metric: meanResponseMetric}
	model := &responseModel{systemParameters: s, serviceTime: &s.arrivals.serviceTime, prediction: prediction}
	s.setMeasurement(prediction, s.stats.EstimateMeanResponse())
	s.assumeStableLoad(prediction)
	computeResponse := model.configureClosestModel()
	model.addCommonAssumptions()
	if len(prediction.Violations) > 0 {
		return *prediction
	}
	speed := s.config.Speed(0)
	meanResponse := computeResponse(s.offeredLoad) / speed
	model.assumeSteadyState(meanResponse, model.serviceTime.mean/speed)
	return prediction.withValue(meanResponse)
}

func (m *responseModel) configureClosestModel() responseFormula {
	placement, probeRatio := m.traits.Placement, m.traits.ProbeRatio
	isLoadOblivious := placement == tasks.RandomPlacement || placement == tasks.CyclicPlacement
	switch {
	case m.rules.CopyCount > 1:
		return m.configureRedundancy()
	case m.arrivals.jobs.maxTaskCount == 2 && m.config.WorkerCount > 1 && isLoadOblivious:
		return m.configureForkJoin()
	case m.config.SlotCount() == 1 || m.config.SlotsPerWorker == 1 && m.isEvenSplit():
		return m.configureSingleServer()
	case placement == tasks.LeastLoadedPlacement && probeRatio > 1 && probeRatio < m.config.WorkerCount:
		return m.configurePowerOfD()
	default:
		return m.configureErlangC()
	}
}

func (m *responseModel) configureSingleServer() responseFormula {
	m.assumeSingleTask()
	if m.config.WorkerCount > 1 || m.traits.Placement == tasks.UndeclaredPlacement {
		m.assumePlacement("random placement", m.isRandomSplit())
	}
	switch discipline := m.rules.Discipline; {
	case discipline == tasks.SJF || m.traits.CentralOrder == tasks.ShortestFirst:
		m.prediction.Name = "SJF"
		m.prediction.addAssumption("known runtimes",
			discipline == tasks.SJF || !m.arrivals.jobs.hasEstimates, "the policy uses estimates")
		m.assumeFiniteVariance()
		return m.serviceTime.computeSJFResponse
	case discipline == tasks.SRPT:
		m.prediction.Name = "SRPT"
		return m.serviceTime.computeSRPTResponse
	case discipline == tasks.LAS:
		m.prediction.Name = "LAS"
		return m.serviceTime.computeLASResponse
	case discipline == tasks.PS || discipline == tasks.RoundRobin && !m.serviceTime.isExponential():
		m.prediction.Name = "processor sharing"
		m.prediction.addAssumption("an infinitesimal time slice",
			discipline == tasks.PS, "the quantum is "+m.rules.Quantum.String())
		return m.serviceTime.computeMM1Response
	case m.serviceTime.isExponential():
		m.prediction.Name = "M/M/1"
		m.assumeExponentialRuntimes()
		m.assumeSizeOblivious()
		return m.serviceTime.computeMM1Response
	}
	m.prediction.Name = "Pollaczek-Khinchine"
	m.assumeSizeOblivious()
	m.assumeFiniteVariance()
	return m.serviceTime.computeMG1Response
}

// configureErlangC models all slots as one M/M/c queue or, if tasks are split evenly, the slots of each worker.
func (m *responseModel) configureErlangC() responseFormula {
	m.prediction.Name = "Erlang C"
	m.assumeSingleTask()
	serverCount := m.config.SlotCount()
	switch {
	case m.isEvenSplit():
		serverCount = m.config.SlotsPerWorker
		m.assumePlacement("random placement", m.isRandomSplit())
	case m.traits.Placement == tasks.LeastWorkPlacement: // Each task starts at the same time as under a central queue.
		m.assumeSingleSlot()
		m.assumeFIFO()
	default:
		m.assumePlacement("one queue for all slots", m.traits.Placement == tasks.CentralQueue)
	}
	m.assumeExponentialRuntimes()
	m.assumeSizeOblivious()
	return func(load float64) float64 { return m.serviceTime.computeErlangCResponse(load, serverCount) }
}

func (m *responseModel) configurePowerOfD() responseFormula {
	choiceCount, workerCount := m.traits.ProbeRatio, m.config.WorkerCount
	m.prediction.Name = fmt.Sprintf("power of %d choices", choiceCount)
	m.assumeSingleTask()
	m.assumeSingleSlot()
	m.assumeExponentialRuntimes()
	m.assumeSizeOblivious()
	if m.offeredLoad < 1 {
		requiredIdleCount := float64(minIdleWorkersPerChoice * choiceCount)
		requiredCount := max(minMeanFieldWorkers, math.Round(requiredIdleCount/(1-m.offeredLoad)))
		actualCondition := fmt.Sprintf("there are %s, and this load requires %s",
			format.GroupThousands(workerCount), format.FormatNumber(requiredCount))
		m.prediction.addAssumption("many workers", float64(workerCount) >= requiredCount, actualCondition)
	}
	return func(load float64) float64 { return m.serviceTime.computePowerOfDResponse(load, choiceCount) }
}

func (m *responseModel) configureForkJoin() responseFormula {
	properties, workerCount := &m.arrivals.jobs, m.config.WorkerCount
	m.prediction.Name = "fork-join"
	m.assumeTaskCount(2, "two tasks per job")
	m.prediction.addAssumption("two workers", workerCount == 2, "there are "+format.GroupThousands(workerCount))
	m.prediction.addAssumption("independent tasks that are both required",
		!properties.hasDependentTasks && !properties.hasOptionalTasks, "jobs set same=, needs= or enough=")
	m.assumeSingleSlot()
	m.assumeExponentialRuntimes()
	m.assumeFIFO()
	return m.serviceTime.computeForkJoinResponse
}

func (m *responseModel) configureRedundancy() responseFormula {
	m.prediction.Name = fmt.Sprintf("redundancy-%d", m.rules.CopyCount)
	m.assumeSingleTask()
	m.assumePlacement("random placement", m.traits.Placement == tasks.RandomPlacement)
	m.prediction.addAssumption("an independent sample for each copy",
		!m.rules.HasIdenticalCopies, "copies are identical")
	m.assumeSingleSlot()
	m.assumeExponentialRuntimes()
	m.assumeFIFO()
	return func(load float64) float64 {
		return m.serviceTime.computeRedundancyResponse(load, m.config.WorkerCount, m.rules.CopyCount)
	}
}

// addCommonAssumptions adds the assumptions of all queueing models.
func (m *responseModel) addCommonAssumptions() {
	prediction := m.prediction
	prediction.addAssumption("Poisson arrivals", m.arrivals.isPoisson, "the interarrival times are not exponential")
	m.assumeStationaryArrivals(prediction)
	prediction.addAssumption("independent runtimes",
		!m.arrivals.jobs.hasPatternedRuntimes, "they are rounded, or follow a cycle")
	if m.serviceTime.mean == 0 {
		prediction.addAssumption("positive runtimes", false, "they are 0")
	}
	minSpeed, maxSpeed := m.config.SpeedRange()
	prediction.addAssumption("equal speeds", minSpeed == maxSpeed,
		"they range from "+format.FormatNumber(minSpeed)+" to "+format.FormatNumber(maxSpeed))
	prediction.addAssumption("no delay", m.config.MessageDelay == 0, "a message takes "+m.config.MessageDelay.String())
	prediction.addAssumption("no speculation", !m.traits.IsSpeculative, "stragglers are copied")
	m.assumeIdealSlots(prediction)
}

// assumeSteadyState requires the arrivals to last several relaxation times. For M/M/1, the relaxation time is
// proportional to meanResponse/(1-load). That factor is too high for many servers, and meanResponse/meanRuntime is too
// high for a high variance, so the smaller factor is used.
func (m *responseModel) assumeSteadyState(meanResponse, meanRuntime float64) {
	relaxationFactor := min(meanResponse/meanRuntime, 1/(1-m.offeredLoad))
	requiredPeriod := meanResponse * max(minRunLength, 10*relaxationFactor)
	period := m.arrivals.endTime - m.arrivals.startTime
	if m.prediction.Since != nil {
		period = max(min(period, m.arrivals.endTime-*m.prediction.Since), 0)
	}
	actualCondition := fmt.Sprintf("the policy has %s of arrivals, and this load requires %s",
		sim.Seconds(period).FormatApproximate(), sim.Seconds(requiredPeriod).FormatApproximate())
	m.prediction.addAssumption("a run long enough to reach steady state", period >= requiredPeriod, actualCondition)
}

func (m *responseModel) assumePlacement(assumption string, isSatisfied bool) {
	actualCondition := m.policyName + " places tasks differently"
	if m.traits.Placement == tasks.UndeclaredPlacement {
		actualCondition = m.policyName + " does not declare its placement"
	}
	m.prediction.addAssumption(assumption, isSatisfied, actualCondition)
}

func (m *responseModel) assumeTaskCount(taskCount int, assumption string) {
	minCount, maxCount := m.arrivals.jobs.minTaskCount, m.arrivals.jobs.maxTaskCount
	actualCondition := "jobs have " + format.GroupThousands(minCount)
	if minCount < maxCount {
		actualCondition += " to " + format.GroupThousands(maxCount)
	}
	m.prediction.addAssumption(assumption, minCount == taskCount && maxCount == taskCount, actualCondition)
}

func (m *responseModel) assumeSingleTask() { m.assumeTaskCount(1, "one task per job") }

func (m *responseModel) assumeSingleSlot() {
	slotCount := m.config.SlotsPerWorker
	m.prediction.addAssumption("one slot per worker", slotCount == 1, "each has "+format.GroupThousands(slotCount))
}

func (m *responseModel) assumeExponentialRuntimes() {
	m.prediction.addAssumption("exponential runtimes", m.serviceTime.isExponential(), "they have another distribution")
}

func (m *responseModel) assumeFiniteVariance() {
	m.prediction.addAssumption("a finite variance",
		!math.IsInf(m.serviceTime.secondMoment, 0), "it is infinite, and so is the mean response")
}

// assumeSizeOblivious requires a service order that is independent of task size. With exponential runtimes, all such
// orders have the same mean response time.
func (m *responseModel) assumeSizeOblivious() {
	isSizeOblivious := !m.rules.Discipline.IsSizeBased() && m.traits.CentralOrder == tasks.ArrivalOrder
	m.prediction.addAssumption("an order that ignores size", isSizeOblivious, m.formatServiceOrder())
}

func (m *responseModel) assumeFIFO() {
	m.prediction.addAssumption("first come, first served", m.rules.Discipline == tasks.FIFO, m.formatServiceOrder())
}

// formatServiceOrder describes the order of the central queue or, if that is arrival order, the service discipline.
func (m *responseModel) formatServiceOrder() string {
	if m.traits.CentralOrder != tasks.ArrivalOrder {
		return "the policy has order=" + m.traits.CentralOrder.String()
	}
	return "the policy has serve=" + m.rules.Discipline.String()
}
