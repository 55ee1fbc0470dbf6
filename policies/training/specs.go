// Package training implements preemptive schedulers for the training jobs of a GPU cluster (Gu et al. 2019). Each pass
// reallocates the cluster in the policy's order, and checkpoints the running jobs that are not selected.
package training

import (
	"fmt"
	"strconv"
	"strings"

	"schedlab/policies/spec"
	"schedlab/sim"
)

const (
	maxThresholdCount = 100
	// maxThreshold is in GPU-seconds. It ensures that a threshold in GPU-microseconds fits in a sim.Time.
	maxThreshold = 1e12
)

// Specs declares the package's policies.
func Specs() []spec.Spec {
	return []spec.Spec{
		{
			Name: "srtf", Model: "batch",
			Summary: "shortest remaining time limit first, with preemption by checkpoint",
			New:     func(*spec.Args) (sim.Policy, error) { return &Scheduler{order: remainingOrder{}}, nil },
		},
		{
			Name: "srsf", Model: "batch", Source: "Gu et al. 2019",
			Summary: "shortest remaining service (time limit × GPUs) first, with preemption by checkpoint",
			New: func(*spec.Args) (sim.Policy, error) {
				return &Scheduler{order: remainingOrder{isWeightedBySize: true}}, nil
			},
		},
		{
			Name: "tiresias", Model: "batch", Source: "Gu et al. 2019",
			Summary: "least attained service in discrete queues, with preemption by checkpoint; reads no runtime",
			Params: []spec.Param{{
				Name: "thresholds", Default: "3250/7200",
				Help: "the GPU-seconds at which a job moves to each next queue, in ascending order",
			}},
			New: newTiresias,
		},
	}
}

func newTiresias(args *spec.Args) (sim.Policy, error) {
	thresholds, err := parseThresholds(args.Text("thresholds"))
	args.RecordError("thresholds", err)
	return &Scheduler{order: attainedOrder{thresholds}}, nil
}

// parseThresholds parses thresholdsText, an ascending list such as "3250/7200".
func parseThresholds(thresholdsText string) ([]float64, error) {
	var thresholds []float64
	for field := range strings.SplitSeq(thresholdsText, "/") {
		threshold, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		switch isInRange := threshold > 0 && threshold <= maxThreshold; {
		case err != nil || !isInRange:
			return nil, fmt.Errorf("%.40q is not a number of GPU-seconds above 0 and up to %g (example: 3250/7200)",
				field, maxThreshold)
		case len(thresholds) > 0 && threshold <= thresholds[len(thresholds)-1]:
			return nil, fmt.Errorf("%.40q is not in ascending order", thresholdsText)
		case len(thresholds) == maxThresholdCount:
			return nil, fmt.Errorf("more than %d values", maxThresholdCount)
		}
		thresholds = append(thresholds, threshold)
	}
	return thresholds, nil
}
