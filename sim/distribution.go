package sim

import "math"

// DistributionKind is a family of probability distributions.
type DistributionKind uint8

// The distribution kinds, each with the meaning of Distribution.Args.
const (
	Fixed       DistributionKind = iota // value
	Exponential                         // mean
	Uniform                             // min, max
	LogUniform                          // min, max
	LogNormal                           // median, sigma
	Pareto                              // min, alpha
	Choice                              // values, equally likely
	Cycle                               // values, in cyclic order
)

// A Distribution is a distribution of numbers. Times are in seconds.
type Distribution struct {
	Kind DistributionKind
	Args []float64
}

// NewConstantDistribution returns the distribution whose samples all equal value.
func NewConstantDistribution(value float64) Distribution {
	return Distribution{Kind: Fixed, Args: []float64{value}}
}

// IsRandom reports whether samples depend on the seed.
func (d Distribution) IsRandom() bool { return d.Kind != Fixed && d.Kind != Cycle }

// SampleValue evaluates the quantile function at probability, which lies in (0, 1).
// Fixed and Cycle ignore probability and select a value by sampleIndex.
func (d Distribution) SampleValue(probability float64, sampleIndex int) float64 {
	firstArg := d.Args[0]
	switch d.Kind {
	case Exponential:
		return -firstArg * math.Log(1-probability)
	case Uniform:
		return firstArg + probability*(d.Args[1]-firstArg)
	case LogUniform:
		return firstArg * math.Pow(d.Args[1]/firstArg, probability)
	case LogNormal:
		return firstArg * math.Exp(d.Args[1]*math.Sqrt2*math.Erfinv(2*probability-1))
	case Pareto:
		return firstArg * math.Pow(1-probability, -1/d.Args[1])
	case Choice:
		return d.Args[int(probability*float64(len(d.Args)))]
	default:
		return d.Args[sampleIndex%len(d.Args)]
	}
}

// Mean returns the exact mean. It is infinite for a Pareto distribution with alpha <= 1.
func (d Distribution) Mean() float64 {
	firstArg := d.Args[0]
	switch d.Kind {
	case LogUniform:
		if upperBound := d.Args[1]; upperBound != firstArg {
			return (upperBound - firstArg) / math.Log(upperBound/firstArg)
		}
		return firstArg
	case LogNormal:
		return firstArg * math.Exp(d.Args[1]*d.Args[1]/2)
	case Pareto:
		return firstArg * d.Args[1] / max(d.Args[1]-1, 0)
	default:
		sum := 0.0
		for _, value := range d.Args {
			sum += value
		}
		return sum / float64(len(d.Args))
	}
}
