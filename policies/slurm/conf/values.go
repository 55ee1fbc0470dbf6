package conf

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/format"
)

// MaxMemoryMiB is the largest amount of memory in a file or a request: 1 PiB.
const MaxMemoryMiB = 1 << 30

func isUnlimited(valueText string) bool {
	return slices.Contains([]string{"-1", "infinite", "unlimited", "none"}, strings.ToLower(valueText))
}

// ParseTimeLimit parses M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, and rounds it up to minutes. It returns 0 for no limit.
func ParseTimeLimit(valueText string) (sim.Time, error) {
	duration, err := parseDuration(valueText)
	return duration.RoundUp(sim.Minute), err
}

// parseDuration parses valueText like ParseTimeLimit, but does not round it.
func parseDuration(valueText string) (sim.Time, error) {
	if isUnlimited(valueText) {
		return 0, nil
	}
	fields := strings.Split(valueText, ":")
	units := []sim.Time{sim.Minute, sim.Second}
	if days, hours, hasDays := strings.Cut(fields[0], "-"); hasDays {
		fields = append([]string{days, hours}, fields[1:]...)
		units = []sim.Time{sim.Day, sim.Hour, sim.Minute, sim.Second}
	} else if len(fields) > 2 {
		units = []sim.Time{sim.Hour, sim.Minute, sim.Second}
	}
	var duration sim.Time
	for i, field := range fields {
		unitCount, err := strconv.ParseUint(field, 10, 62)
		if err != nil || i >= len(units) || sim.Time(unitCount) > (sim.MaxInputTime-duration)/units[i] {
			return 0, fmt.Errorf("%.40q is not a time in Slurm's format, such as 90, 1:30:00 or 2-12", valueText)
		}
		duration += sim.Time(unitCount) * units[i]
	}
	return duration, nil
}

// ParseMemory parses an amount with an optional suffix K, M, G, T or P, and rounds it up to MiB.
func ParseMemory(valueText string) (int64, error) {
	numberText, scale := splitUnit(valueText)
	amount, err := strconv.ParseFloat(numberText, 64)
	if isInRange := amount >= 0 && amount*scale <= MaxMemoryMiB; err != nil || !isInRange {
		return 0, fmt.Errorf("%.40q is not an amount of memory up to 1P, such as 4000 (MiB) or 8G", valueText)
	}
	return int64(math.Ceil(amount * scale)), nil
}

// splitUnit removes the memory suffix from valueText, and returns the number of MiB in that unit.
func splitUnit(valueText string) (numberText string, scale float64) {
	numberText = strings.TrimSuffix(strings.ToUpper(valueText), "B")
	for i, suffix := range []string{"K", "M", "G", "T", "P"} {
		if prefix, hasSuffix := strings.CutSuffix(numberText, suffix); hasSuffix {
			return prefix, math.Pow(1024, float64(i-1))
		}
	}
	return valueText, 1
}

// ParseInt parses a decimal integer from minValue to maxValue.
func ParseInt(valueText string, minValue, maxValue int) (int, error) {
	parsedInt, err := strconv.Atoi(valueText)
	if err != nil || parsedInt < minValue || parsedInt > maxValue {
		return 0, fmt.Errorf("%.40q is not an integer from %s to %s",
			valueText, format.GroupThousands(minValue), format.GroupThousands(maxValue))
	}
	return parsedInt, nil
}

func newIntParser(minValue, maxValue int) func(string) (int, error) {
	return func(valueText string) (int, error) { return ParseInt(valueText, minValue, maxValue) }
}

// parseCount parses a non-negative integer. It returns 0 for UNLIMITED.
func parseCount(valueText string) (int, error) {
	if isUnlimited(valueText) {
		return 0, nil
	}
	return ParseInt(valueText, 0, math.MaxUint32)
}

func parseSeconds(valueText string) (sim.Time, error) {
	seconds, err := parseCount(valueText)
	return sim.Time(seconds) * sim.Second, err
}

func parseFloat(valueText string) (float64, error) {
	parsedFloat, err := strconv.ParseFloat(valueText, 64)
	if isInRange := parsedFloat >= 0 && parsedFloat <= math.MaxUint32; err != nil || !isInRange {
		return 0, fmt.Errorf("%.40q is not a number from 0 to %s", valueText, format.GroupThousands(math.MaxUint32))
	}
	return parsedFloat, nil
}

func parseBool(valueText string) (bool, error) {
	switch strings.ToLower(valueText) {
	case "yes", "up", "true", "1":
		return true, nil
	case "no", "down", "false", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither yes nor no", valueText)
}

func parseText(valueText string) (string, error) { return valueText, nil }

func splitList(valueText string) []string {
	return strings.FieldsFunc(valueText, func(character rune) bool { return character == ',' || character == ' ' })
}

// parseNames parses a list of names. It returns nil for ALL.
func parseNames(valueText string) ([]string, error) {
	if strings.EqualFold(valueText, "all") {
		return nil, nil
	}
	return splitList(strings.ToLower(valueText)), nil
}

// matchPlugin returns the index in names of a plugin, which may have its type as a prefix, as in "priority/basic".
func matchPlugin(valueText string, names ...string) (int, error) {
	return suggest.MatchName("value", valueText[strings.LastIndexByte(valueText, '/')+1:], names)
}

func newMemoryParser(scope site.MemoryScope) func(string) (site.Memory, error) {
	return func(valueText string) (site.Memory, error) {
		if isUnlimited(valueText) || valueText == "0" {
			return site.Memory{Scope: site.MemoryPerNode}, nil
		}
		amount, err := ParseMemory(valueText)
		return site.Memory{MiB: amount, Scope: scope}, err
	}
}

// parsePreemptMode parses the value of PreemptMode. It ignores the modifiers GANG, WITHIN and PRIORITY.
func parsePreemptMode(valueText string) (site.PreemptMode, error) {
	modeNames := []string{"cluster", "off", "cancel", "requeue", "suspend", "gang", "within", "priority"}
	mode := site.PreemptInherit
	for _, modeName := range splitList(valueText) {
		modeIndex, err := suggest.MatchName("mode", modeName, modeNames)
		if err != nil {
			return mode, err
		}
		if modeIndex <= int(site.PreemptSuspend) {
			mode = site.PreemptMode(modeIndex)
		}
	}
	return mode, nil
}

// An unmodelledError reports the valid parts of a value that the model ignores. The other parts have been applied.
type unmodelledError struct{ parts []string }

func (e *unmodelledError) Error() string { return strings.Join(e.parts, ",") + " is not modelled" }

// reportUnmodelled returns an unmodelledError, or nil if parts is empty.
func reportUnmodelled(parts ...string) error {
	if len(parts) == 0 {
		return nil
	}
	return &unmodelledError{parts}
}

// visitTRES calls visitResource for each NAME=VALUE of valueText whose resource is modelled.
func visitTRES(valueText string, visitResource func(resource site.TRESType, amountText string) error) error {
	var unmodelledNames []string
	for _, assignment := range splitList(valueText) {
		resourceName, amountText, hasValue := strings.Cut(assignment, "=")
		resourceIndex := slices.Index(site.TRESNames[:], strings.ToLower(resourceName))
		switch {
		case !hasValue:
			return fmt.Errorf("%.40q is not RESOURCE=VALUE, as in cpu=12", assignment)
		case resourceIndex < 0:
			unmodelledNames = append(unmodelledNames, resourceName)
		default:
			if err := visitResource(site.TRESType(resourceIndex), amountText); err != nil {
				return fmt.Errorf("%s: %w", resourceName, err)
			}
		}
	}
	return reportUnmodelled(unmodelledNames...)
}

// parseTRESWeights parses weights such as "CPU=1.0,Mem=0.25G". With a suffix, the weight is per unit of that suffix
// instead of per MiB.
func parseTRESWeights(valueText string) (weights site.TRESWeights, err error) {
	err = visitTRES(valueText, func(resource site.TRESType, amountText string) error {
		numberText, scale := splitUnit(amountText)
		weight, err := parseFloat(numberText)
		weights[resource] = weight / scale
		return err
	})
	return weights, err
}

func parseLimit(valueText string) (site.Limit, error) {
	count, err := parseCount(valueText)
	return site.Limit{Max: int64(count), IsSet: !isUnlimited(valueText)}, err
}

func parseTRESLimits(valueText string) (limits [site.TRESCount]site.Limit, err error) {
	err = visitTRES(valueText, func(resource site.TRESType, amountText string) (err error) {
		if resource != site.TRESMemory || isUnlimited(amountText) {
			limits[resource], err = parseLimit(amountText)
			return err
		}
		limits[resource].IsSet = true
		limits[resource].Max, err = ParseMemory(amountText)
		return err
	})
	return limits, err
}
