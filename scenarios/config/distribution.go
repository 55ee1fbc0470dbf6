package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

const (
	// MaxOptions is the maximum number of arguments of choice and cycle.
	MaxOptions = 10_000
	// maxSigma is the maximum sigma of lognormal. At 10, a third of the samples differ from the median by a factor
	// above 20,000.
	maxSigma = 10
)

// distributionSignatures is in the order of the sim.DistributionKind constants, starting at sim.Exponential.
var distributionSignatures = []string{
	"exp(mean)", "uniform(a,b)", "loguniform(a,b)", "lognormal(median,sigma)", "pareto(min,alpha)",
	"choice(a,b,…)", "cycle(a,b,…)",
}

// ParseDistributionCall splits a value such as "choice(a,b)" into its kind and arguments. For any other value, it
// returns sim.Fixed, with v as the only argument.
func (v Value) ParseDistributionCall() (sim.DistributionKind, []Value, error) {
	distributionName, argumentText, isCall := strings.Cut(strings.TrimSpace(v.Text), "(")
	if v.Kind != String || !isCall {
		return sim.Fixed, []Value{v}, nil
	}
	distributionNames := make([]string, len(distributionSignatures))
	for i, signature := range distributionSignatures {
		distributionNames[i], _, _ = strings.Cut(signature, "(")
	}
	signatureIndex, err := suggest.MatchName("distribution", distributionName, distributionNames)
	if err != nil {
		return 0, nil, err
	}
	distributionKind, signature := sim.Exponential+sim.DistributionKind(signatureIndex),
		distributionSignatures[signatureIndex]
	argumentText, isClosed := strings.CutSuffix(argumentText, ")")
	if strings.Count(argumentText, ",") >= MaxOptions {
		return 0, nil, fmt.Errorf("%s has more than %s values", distributionNames[signatureIndex],
			format.GroupThousands(MaxOptions))
	}
	args := Value{Kind: String, Text: argumentText, Position: v.Position}.ListItems()
	isVariadic := distributionKind >= sim.Choice
	if !isClosed || len(args) == 0 || !isVariadic && len(args) != 1+strings.Count(signature, ",") {
		return 0, nil, fmt.Errorf("%q is not of the form %s", v.Text, signature)
	}
	return distributionKind, args, nil
}

// ParseDistribution parses a number, a duration, or a distribution of either. Durations are converted to seconds.
func (v Value) ParseDistribution() (sim.Distribution, error) {
	return v.ParseKeyDistribution(KeyInfo{})
}

// ParseKeyDistribution is ParseDistribution for a value of key. Memory is converted to MiB.
func (v Value) ParseKeyDistribution(key KeyInfo) (sim.Distribution, error) {
	distributionKind, args, err := v.ParseDistributionCall()
	if err != nil {
		return sim.Distribution{}, err
	}
	distribution := sim.Distribution{Kind: distributionKind}
	for i, arg := range args {
		isShapeParameter := i == 1 && (distributionKind == sim.LogNormal || distributionKind == sim.Pareto)
		if key.IsMemory && !isShapeParameter {
			quantity, err := resource.Memory.Parse(arg.Text)
			if err != nil {
				return sim.Distribution{}, err
			}
			distribution.Args = append(distribution.Args, float64(quantity))
			continue
		}
		duration, err := arg.ParseDuration()
		if err != nil {
			return sim.Distribution{}, err
		}
		// Parsing a plain number as a float preserves the digits that a duration would round to microseconds.
		number, err := strconv.ParseFloat(arg.Text, 64)
		if err != nil {
			if isShapeParameter {
				return sim.Distribution{}, fmt.Errorf(
					"%q: the second argument must be a plain number such as 1.5, not a duration", v.Text)
			}
			number = duration.Seconds()
		}
		distribution.Args = append(distribution.Args, number)
	}
	if err := validateDistribution(distribution); err != nil {
		return sim.Distribution{}, fmt.Errorf("%q: %w", v.Text, err)
	}
	return distribution, nil
}

func validateDistribution(distribution sim.Distribution) error {
	distributionKind, args := distribution.Kind, distribution.Args
	hasScale := distributionKind == sim.Exponential || distributionKind == sim.LogUniform ||
		distributionKind == sim.LogNormal || distributionKind == sim.Pareto
	switch {
	case (distributionKind == sim.Uniform || distributionKind == sim.LogUniform) && args[0] > args[1]:
		return errors.New("the first bound is above the second")
	case hasScale && args[0] < 1e-9:
		return errors.New("the first argument must be above 0")
	case distributionKind == sim.Pareto && args[1] == 0:
		return errors.New("alpha must be above 0")
	case distributionKind == sim.LogNormal && args[1] > maxSigma:
		return fmt.Errorf("sigma is above %d; it is the standard deviation of the logarithm, such as 1.5", maxSigma)
	}
	return nil
}
