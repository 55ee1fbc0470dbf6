package shrink

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/sim/resource"
)

// textKeys are the keys whose values are identifiers or text, even if they parse as numbers.
var textKeys = []string{"id", "user", "name", "after", "after_any", "do", "gpu_model"}

// mebibytesPerUnit converts memory to GiB, the unit in which memory values are rounded.
const mebibytesPerUnit = 1024

// readQuantity returns the value of key in entryTable, if it is a number, a time in seconds, or memory in GiB.
func readQuantity(entryTable config.Table, key string) (float64, bool) {
	if !entryTable.Has(key) || slices.Contains(textKeys, strings.ToLower(key)) {
		return 0, false
	}
	// Resource keys are checked first, because AsDuration would parse "500m" as minutes.
	for _, resourceKind := range resource.Kinds {
		if key == resourceKind.Key() {
			amount, err := resourceKind.Parse(entryTable.Get(key).Text)
			if resourceKind == resource.Memory {
				return resourceKind.ToNumber(amount) / mebibytesPerUnit, err == nil
			}
			return resourceKind.ToNumber(amount), err == nil
		}
	}
	duration, err := entryTable.Get(key).ParseDuration()
	return duration.Seconds(), err == nil
}

// mapQuantities returns entryTable with transformQuantity applied to the numeric values of keys, rounded to 6 decimals.
func mapQuantities(entryTable config.Table, transformQuantity func(float64) float64, keys ...string) config.Table {
	for _, key := range keys {
		switch quantity, ok := readQuantity(entryTable, key); {
		case !ok:
		case key == resource.Memory.Key():
			mebibytes := int64(math.Round(transformQuantity(quantity) * mebibytesPerUnit))
			entryTable = entryTable.With(key, config.NewString(resource.Memory.FormatQuantity(mebibytes)))
		default:
			entryTable = entryTable.With(key, config.NewNumber(math.Round(transformQuantity(quantity)*1e6)/1e6))
		}
	}
	return entryTable
}

func countSignificantDigits(quantity float64) int {
	return len(strings.Trim(strings.Replace(strconv.FormatFloat(quantity, 'f', 6, 64), ".", "", 1), "0"))
}

// floorToPowerOfTen returns the largest power of ten that does not exceed quantity, which must be positive.
func floorToPowerOfTen(quantity float64) float64 {
	return math.Pow10(int(math.Floor(math.Log10(quantity) + 1e-9)))
}

// listRoundedCandidates returns replacements for quantity, simplest first. Each has fewer significant digits than
// quantity, or the same number of digits and a smaller value, so repeated replacement terminates.
func listRoundedCandidates(quantity float64) []float64 {
	if quantity == 0 {
		return nil
	}
	replacements := []float64{0}
	for unit := min(floorToPowerOfTen(quantity), 1); unit <= quantity; unit *= 10 {
		replacements = append(replacements, unit, 2*unit, 3*unit, 5*unit)
	}
	for unit := floorToPowerOfTen(quantity); unit >= 1e-6; unit /= 10 {
		roundedDown := math.Floor(quantity/unit+1e-9) * unit
		replacements = append(replacements, roundedDown, roundedDown+unit)
	}
	maxDigitCount := countSignificantDigits(quantity)
	return slices.DeleteFunc(slices.Compact(replacements), func(replacement float64) bool {
		digitCount := countSignificantDigits(replacement)
		return digitCount > maxDigitCount || digitCount == maxDigitCount && replacement > quantity-1e-7
	})
}
