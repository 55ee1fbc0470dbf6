package config_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/config"
)

func FuzzInlineValueRoundTrip(f *testing.F) {
	examples := []string{"A", "a=b", `O'Brien "x" \`, "f(1, 2)", "1e3"}
	testkit.FuzzText(f, examples, 100, func(t *testing.T, inputText string) {
		inputText = strings.ToValidUTF8(inputText, "")
		argument := config.NewString(inputText).FormatInline()
		args, err := config.ParseArgs(argument+" key="+argument, config.Position{})
		hasField := len(args.Fields) == 1 && args.Fields.Get("key").Text == inputText
		if err != nil || !slices.Equal(args.Positional, []string{inputText}) || !hasField {
			t.Fatalf("%q, formatted as %s, parses as %+v, %v", inputText, argument, args, err)
		}
	})
}

func FuzzDistribution(f *testing.F) {
	examples := []string{
		"5m", "exp(30s)", "uniform(0,1h)", "loguniform(1,1e9)", "lognormal(10m, 1.5)", "pareto(1,0.5)",
		"choice(1,2,4)", "cycle(1:30,2d)",
	}
	testkit.FuzzText(f, examples, 100, func(t *testing.T, inputText string) {
		distribution, err := config.NewString(inputText).ParseDistribution()
		if err != nil {
			return
		}
		for sampleIndex, quantile := range []float64{1e-16, 0.5, 1 - 1e-16} {
			sample := distribution.SampleValue(quantile, sampleIndex)
			if sample < 0 || math.IsNaN(sample) || math.IsNaN(distribution.Mean()) {
				t.Fatalf("%q has the sample %g and the mean %g", inputText, sample, distribution.Mean())
			}
		}
	})
}
