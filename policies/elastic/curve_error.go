package elastic

import (
	"math"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// A curveErrorModel perturbs the speedup curves that a policy reads, by a factor between 1/maxFactor and maxFactor.
type curveErrorModel struct {
	maxFactor float64
	rng       sim.Rand
}

// An estimatedCurve is a job's speedup curve with an error. The logarithm of the error is sampled at the job's minimum
// and maximum size, and is linear in the logarithm of the size.
type estimatedCurve struct {
	curve         *batch.SpeedupCurve
	logErrorAtMin float64
	logErrorSlope float64
}

func (m curveErrorModel) estimateCurve(job *batch.Job) estimatedCurve {
	curveEstimate := estimatedCurve{curve: job.Curve()}
	if m.maxFactor > 1 && job.MinNodes() < job.MaxNodes() {
		rng, maxLogError := m.rng.Fork(uint64(job.Index())), math.Log(m.maxFactor)
		logSizeRatio := math.Log(float64(job.MaxNodes()) / float64(job.MinNodes()))
		curveEstimate.logErrorAtMin = maxLogError * (2*rng.Float() - 1)
		curveEstimate.logErrorSlope = (maxLogError*(2*rng.Float()-1) - curveEstimate.logErrorAtMin) / logSizeRatio
	}
	return curveEstimate
}

// computeRuntime returns the estimated total runtime on size nodes, in microseconds.
func (e estimatedCurve) computeRuntime(size int) float64 {
	runtime := computePositiveRuntime(e.curve, size)
	if e.logErrorAtMin == 0 {
		return runtime
	}
	return runtime * math.Exp(e.logErrorAtMin+e.logErrorSlope*math.Log(float64(size)/float64(e.curve.Min)))
}

// computePositiveRuntime returns the exact total runtime on size nodes, in microseconds, and at least 1.
func computePositiveRuntime(curve *batch.SpeedupCurve, size int) float64 {
	return float64(max(curve.ComputeRuntime(size), sim.Microsecond))
}

// A resizeStep is a change to size. Its slope is the change in speed per node, in jobs per microsecond.
type resizeStep struct {
	size  int
	slope float64
}

// maxTestedPoints is the minimum table length at which findBestSteps subsamples the points, to bound an auction's
// steps.
const maxTestedPoints = 32

// findBestSteps returns the growth from size with the highest gain per node, and the shrink to at least minSize with
// the lowest loss per node. The candidates are twice size, half size and the table's points, so a step can skip a flat
// section of the curve.
func (e estimatedCurve) findBestSteps(size, minSize int) (growStep, shrinkStep resizeStep) {
	growStep, shrinkStep = resizeStep{size, 0}, resizeStep{size, math.Inf(1)}
	speed := 1 / e.computeRuntime(size)
	evaluateSize := func(candidateSize int) {
		candidateSize = min(max(candidateSize, minSize), e.curve.Max)
		if candidateSize == size {
			return
		}
		slope := (1/e.computeRuntime(candidateSize) - speed) / float64(candidateSize-size)
		if candidateSize > size && slope > growStep.slope {
			growStep = resizeStep{candidateSize, slope}
		} else if candidateSize < size && slope < shrinkStep.slope {
			shrinkStep = resizeStep{candidateSize, slope}
		}
	}
	table := e.curve.Table
	stride := 1 + len(table)/maxTestedPoints
	for i := 0; i < len(table)-1+stride; i += stride {
		evaluateSize(table[min(i, len(table)-1)].Nodes)
	}
	if len(table) == 0 || stride > 1 {
		evaluateSize(2 * size)
		evaluateSize(size / 2)
	}
	return growStep, shrinkStep
}
