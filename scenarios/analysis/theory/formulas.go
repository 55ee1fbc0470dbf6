package theory

import "math"

// A responseFormula returns the mean response time at speed 1, in seconds, for a load (utilization) below 1.
type responseFormula func(load float64) float64

// computeMM1Response returns the mean response time of M/M/1, and of M/G/1 under processor sharing, at load.
func (s *serviceDistribution) computeMM1Response(load float64) float64 { return s.mean / (1 - load) }

// computeMeanResidualWork returns the mean remaining time of the task in service, as observed by an arrival.
func (s *serviceDistribution) computeMeanResidualWork(load float64) float64 {
	return load / s.mean * s.secondMoment / 2
}

// computeMG1Response evaluates the Pollaczek-Khinchine formula at load.
func (s *serviceDistribution) computeMG1Response(load float64) float64 {
	return s.mean + s.computeMeanResidualWork(load)/(1-load)
}

// A sizeClass describes the tasks of one size in a queue with Poisson arrivals.
type sizeClass struct {
	size float64
	// smallerLoad is the load of the smaller tasks, and cumulativeLoad includes the tasks of this size.
	smallerLoad, cumulativeLoad float64
	// truncatedLoad and truncatedSecondMoment are the arrival rate times the first and second moments of the runtime
	// truncated at size.
	truncatedLoad, truncatedSecondMoment float64
}

// averageOverSizes returns the expected value of evaluateClass, which it calls in ascending order of size.
func (s *serviceDistribution) averageOverSizes(load float64, evaluateClass func(sizeClass) float64) (mean float64) {
	arrivalRate := load / s.mean
	largerProbability, partialSecondMoment := 1.0, 0.0
	var class sizeClass
	for _, mass := range s.pointMasses {
		largerProbability = max(largerProbability-mass.probability, 0)
		partialSecondMoment += mass.probability * mass.size * mass.size
		class.size = mass.size
		class.smallerLoad = class.cumulativeLoad
		class.cumulativeLoad = min(class.cumulativeLoad+arrivalRate*mass.probability*mass.size, load)
		class.truncatedLoad = min(class.cumulativeLoad+arrivalRate*largerProbability*mass.size, load)
		class.truncatedSecondMoment = arrivalRate * (partialSecondMoment + largerProbability*mass.size*mass.size)
		mean += mass.probability * evaluateClass(class)
	}
	return mean
}

// computeSJFResponse evaluates Phipps's formula at load. Each size is a non-preemptive priority class.
func (s *serviceDistribution) computeSJFResponse(load float64) float64 {
	residualWork := s.computeMeanResidualWork(load)
	return s.mean + s.averageOverSizes(load, func(class sizeClass) float64 {
		return residualWork / (1 - class.smallerLoad) / (1 - class.cumulativeLoad)
	})
}

// computeSRPTResponse evaluates the formula of Schrage and Miller at load: the wait until the first service, plus the
// residence time.
func (s *serviceDistribution) computeSRPTResponse(load float64) float64 {
	var residenceTime, previousSize float64
	return s.averageOverSizes(load, func(class sizeClass) float64 {
		residenceTime += (class.size - previousSize) / (1 - class.smallerLoad)
		previousSize = class.size
		return class.truncatedSecondMoment/2/(1-class.smallerLoad)/(1-class.cumulativeLoad) + residenceTime
	})
}

func (s *serviceDistribution) computeLASResponse(load float64) float64 {
	return s.averageOverSizes(load, func(class sizeClass) float64 {
		return (class.truncatedSecondMoment/2/(1-class.truncatedLoad) + class.size) / (1 - class.truncatedLoad)
	})
}

// computeErlangCResponse returns the mean response time of M/M/c with serverCount servers at load.
func (s *serviceDistribution) computeErlangCResponse(load float64, serverCount int) float64 {
	offeredLoad, blockingProbability := load*float64(serverCount), 1.0
	for serverNumber := 1; serverNumber <= serverCount; serverNumber++ { // This is the Erlang B recurrence.
		blockingProbability = offeredLoad * blockingProbability / (float64(serverNumber) +
			offeredLoad*blockingProbability)
	}
	waitProbability := blockingProbability / (1 - load*(1-blockingProbability))
	return s.mean * (1 + waitProbability/(float64(serverCount)-offeredLoad))
}

// computeForkJoinResponse evaluates the formula of Nelson and Tantawi for two servers at load.
func (s *serviceDistribution) computeForkJoinResponse(load float64) float64 {
	return (12 - load) / 8 * s.computeMM1Response(load)
}

// computeRedundancyResponse evaluates the formula of Gardner et al. for n = workerCount and d = copyCount: the mean
// runtime times the sum, over i from d to n, of 1 / (n (C(n-1,d-1)/C(i-1,d-1) - load)).
func (s *serviceDistribution) computeRedundancyResponse(load float64, workerCount, copyCount int) float64 {
	termSum, binomialRatio := 0.0, 1.0
	for i := workerCount; i >= copyCount; i-- {
		termSum += 1 / (float64(workerCount) * (binomialRatio - load))
		binomialRatio *= float64(i-1) / float64(i-copyCount)
	}
	return s.mean * termSum
}

// computePowerOfDResponse evaluates Mitzenmacher's mean-field limit for choiceCount choices. Term k is the fraction of
// workers with at least k tasks.
func (s *serviceDistribution) computePowerOfDResponse(load float64, choiceCount int) float64 {
	meanQueueLength := 0.0
	for fraction := load; fraction > 1e-15; fraction = load * math.Pow(fraction, float64(choiceCount)) {
		meanQueueLength += fraction
	}
	return s.mean * meanQueueLength / load
}
