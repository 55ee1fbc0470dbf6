package study

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios"
)

// An Axis is one dimension of a parameter sweep: a scenario key and its values.
type Axis struct {
	Key    string
	Values []string
}

// ParseAxis parses axisText, which has the form KEY=a,b,c. A comma inside brackets or quotes is part of its value.
func ParseAxis(axisText string) (Axis, error) {
	key, valueList, hasSeparator := strings.Cut(axisText, "=")
	axis := Axis{Key: strings.TrimSpace(key)}
	if !hasSeparator || axis.Key == "" {
		return axis, fmt.Errorf("--vary: %q is not KEY=a,b,c, as in machine.nodes=32,64,128", axisText)
	}
	var bracketDepth, valueStart int
	isQuoted := false
	for offset, character := range valueList + "," {
		switch {
		case character == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case strings.ContainsRune("([{", character):
			bracketDepth++
		case strings.ContainsRune(")]}", character):
			bracketDepth--
		case character == ',' && bracketDepth == 0:
			axis.Values = append(axis.Values, strings.TrimSpace(valueList[valueStart:offset]))
			valueStart = offset + 1
		}
	}
	switch duplicateValue := findDuplicate(axis.Values); {
	case valueStart <= len(valueList):
		return axis, fmt.Errorf("--vary %s: a quote or a bracket is not closed", axis.Key)
	case slices.Contains(axis.Values, ""):
		return axis, fmt.Errorf("--vary %s: a value is empty", axis.Key)
	case duplicateValue != "":
		return axis, fmt.Errorf("--vary %s: %s is specified twice", axis.Key, duplicateValue)
	}
	return axis, nil
}

// findDuplicate returns the first repeated element of values, or "".
func findDuplicate(values []string) string {
	isSeen := map[string]bool{}
	for _, value := range values {
		if isSeen[value] {
			return value
		}
		isSeen[value] = true
	}
	return ""
}

// BuildSetting returns the setting of Key to Values[valueIndex].
func (a Axis) BuildSetting(valueIndex int) scenarios.Setting {
	return scenarios.Setting{Key: a.Key, Value: a.Values[valueIndex], Source: "--vary"}
}

// ParsePolicyParam returns NAME if key has the form policy.NAME.
func ParsePolicyParam(key string) (paramName string, isPolicyParam bool) {
	return strings.CutPrefix(strings.ToLower(key), "policy.")
}

// listCombinations returns the Cartesian product of axes, as settings. The last axis varies fastest.
func listCombinations(axes []Axis) [][]scenarios.Setting {
	combinations := [][]scenarios.Setting{nil}
	for _, axis := range axes {
		var extendedCombinations [][]scenarios.Setting
		for _, prefix := range combinations {
			for valueIndex := range axis.Values {
				extendedCombinations = append(extendedCombinations,
					append(slices.Clip(prefix), axis.BuildSetting(valueIndex)))
			}
		}
		combinations = extendedCombinations
	}
	return combinations
}
