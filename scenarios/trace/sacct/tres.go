package sacct

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"schedlab/scenarios/trace/record"
)

// maxTRESCount bounds each amount, so that sums over a log cannot overflow.
const maxTRESCount = 1 << 40

// parseTRES parses tresList, such as "cpu=4,gres/gpu:a100=2,mem=16G,node=1". A list truncated by the fixed-width table
// is treated as empty.
func parseTRES(tresList string) (tres record.TRES, err error) {
	if tresList == "" || strings.HasSuffix(tresList, "+") {
		return tres, nil
	}
	for assignment := range strings.SplitSeq(tresList, ",") {
		resourceName, countText, hasCount := strings.Cut(assignment, "=")
		if hasCount && !isModelledTRES(resourceName) {
			continue
		}
		count, isValid := parseScaledCount(countText, resourceName == "mem")
		if !isValid {
			return tres, fmt.Errorf("%.40q is not a resource like cpu=4 or mem=16G", assignment)
		}
		addTRES(&tres, resourceName, count)
	}
	return tres, nil
}

func isModelledTRES(resourceName string) bool {
	return resourceName == "cpu" || resourceName == "mem" || resourceName == "node" || resourceName == "gres/gpu" ||
		strings.HasPrefix(resourceName, "gres/gpu:")
}

// parseScaledCount parses a number with an optional binary suffix. Memory is returned in MiB.
func parseScaledCount(countText string, isMemory bool) (count float64, isValid bool) {
	exponent := 0
	if countText != "" {
		exponent = strings.IndexByte("KMGTP", countText[len(countText)-1]) + 1
	}
	if exponent > 0 {
		countText = countText[:len(countText)-1]
		if isMemory {
			exponent -= 2
		}
	}
	count, err := strconv.ParseFloat(countText, 64)
	count = math.Ldexp(count, 10*exponent)
	return count, err == nil && count >= 0 && count <= maxTRESCount
}

// addTRES stores count in tres if resourceName is modelled. Slurm lists typed GPUs in addition to the GPU total.
func addTRES(tres *record.TRES, resourceName string, count float64) {
	amount := int64(min(max(count, 0), maxTRESCount))
	switch gpuType, isTyped := strings.CutPrefix(resourceName, "gres/gpu:"); {
	case resourceName == "cpu":
		tres.CPUs = amount
	case resourceName == "mem":
		tres.MemoryMiB = amount
	case resourceName == "node":
		tres.Nodes = amount
	case resourceName == "gres/gpu":
		if amount != tres.GPUs && tres.GPUs > 0 {
			tres.GPUType = ""
		}
		tres.GPUs = amount
	case isTyped && (tres.GPUs == 0 || tres.GPUs == amount && tres.GPUType == ""):
		tres.GPUs, tres.GPUType = amount, gpuType
	case isTyped && tres.GPUType != "":
		tres.GPUs, tres.GPUType = tres.GPUs+amount, ""
	}
}

// parseRequestedMemory returns the total MiB of a ReqMem cell, or 0 if it is invalid. Before Slurm 21.08, the suffix c
// or n denotes an amount per CPU or per node.
func parseRequestedMemory(cell string, cpuCount, nodeCount int32) int64 {
	multiplier := int32(1)
	if prefix, hasSuffix := strings.CutSuffix(cell, "c"); hasSuffix {
		cell, multiplier = prefix, cpuCount
	} else if prefix, hasSuffix := strings.CutSuffix(cell, "n"); hasSuffix {
		cell, multiplier = prefix, nodeCount
	}
	amount, isValid := parseScaledCount(cell, true)
	if !isValid {
		return 0
	}
	return int64(min(amount*float64(multiplier), maxTRESCount))
}
