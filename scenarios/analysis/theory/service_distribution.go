package theory

import (
	"maps"
	"math"
	"slices"

	"schedlab/sim"
)

// A serviceDistribution is the mixture distribution of a task's runtime at speed 1, in seconds.
type serviceDistribution struct {
	components []mixtureComponent

	// computeMoments sets the remaining fields.
	mean, secondMoment float64
	// pointMasses is a discrete approximation for numerical integration, in ascending order of size.
	pointMasses []pointMass
}

type mixtureComponent struct {
	distribution sim.Distribution
	weight       float64
}

type pointMass struct{ size, probability float64 }

// addComponent adds weight to the component with distribution, and creates it if necessary.
func (s *serviceDistribution) addComponent(distribution sim.Distribution, weight float64) {
	for i := range s.components {
		component := &s.components[i]
		if component.distribution.Kind == distribution.Kind &&
			slices.Equal(component.distribution.Args, distribution.Args) {
			component.weight += weight
			return
		}
	}
	s.components = append(s.components, mixtureComponent{distribution, weight})
}

func (s *serviceDistribution) isExponential() bool {
	return len(s.components) == 1 && s.components[0].distribution.Kind == sim.Exponential
}

// computeMoments must be called once, after the last addComponent.
func (s *serviceDistribution) computeMoments() {
	totalWeight := 0.0
	for _, component := range s.components {
		totalWeight += component.weight
	}
	probabilityBySize := map[float64]float64{}
	for _, component := range s.components {
		probability := component.weight / totalWeight
		s.mean += probability * component.distribution.Mean()
		s.secondMoment += probability * computeSecondMoment(component.distribution)
		for _, mass := range discretizeDistribution(component.distribution) {
			probabilityBySize[mass.size] += probability * mass.probability
		}
	}
	for _, size := range slices.Sorted(maps.Keys(probabilityBySize)) {
		s.pointMasses = append(s.pointMasses, pointMass{size, probabilityBySize[size]})
	}
}

// discretizeDistribution returns the point masses of a discrete distribution. A continuous distribution is divided into
// bins whose probability decreases toward the tail; the last mass covers the remaining tail, and preserves the mean.
func discretizeDistribution(distribution sim.Distribution) (masses []pointMass) {
	if distributionKind := distribution.Kind; distributionKind == sim.Fixed || distributionKind == sim.Choice ||
		distributionKind == sim.Cycle {
		for _, size := range distribution.Args {
			masses = append(masses, pointMass{size, 1 / float64(len(distribution.Args))})
		}
		return masses
	}
	// The probability beyond the last bin is exp(-tailExponent).
	const binCount, tailExponent = 4000, 20
	computeTailProbability := func(binIndex int) float64 {
		position := float64(binIndex) / binCount
		return math.Exp(-tailExponent * position * position)
	}
	remainingMean := distribution.Mean()
	for binIndex := range binCount {
		probability := computeTailProbability(binIndex) - computeTailProbability(binIndex+1)
		size := distribution.SampleValue(1-computeTailProbability(binIndex)+probability/2, 0)
		masses = append(masses, pointMass{size, probability})
		remainingMean -= size * probability
	}
	tailProbability := computeTailProbability(binCount)
	return append(masses, pointMass{max(remainingMean/tailProbability, masses[binCount-1].size), tailProbability})
}

// computeSecondMoment returns the exact second moment of distribution. It is infinite for a Pareto distribution with
// alpha <= 2.
func computeSecondMoment(distribution sim.Distribution) float64 {
	args := distribution.Args
	squaredDistribution := sim.Distribution{Kind: distribution.Kind}
	for _, arg := range args {
		squaredDistribution.Args = append(squaredDistribution.Args, arg*arg)
	}
	switch distribution.Kind {
	case sim.Exponential:
		return 2 * args[0] * args[0]
	case sim.Uniform:
		return (args[0]*args[0] + args[0]*args[1] + args[1]*args[1]) / 3
	case sim.LogNormal:
		squaredDistribution.Args[1] = 2 * args[1]
	case sim.Pareto:
		squaredDistribution.Args[1] = args[1] / 2
	default:
	}
	return squaredDistribution.Mean()
}
