package resource

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Maximum amounts per node or task. Their sums over the largest machine do not overflow an int64.
const (
	maxCPUs      = 1_000_000
	maxMemoryMiB = 1 << 30
)

// Parse parses amountText as an amount of k: "4", "0.5" or "500m" CPUs or GPUs, and "512" (MiB), "32G" or "1.5Ti" of
// memory. Memory is rounded up to 1 MiB.
func (k Kind) Parse(amountText string) (int64, error) {
	trimmedText := strings.TrimSpace(amountText)
	digits := trimmedText
	for digits != "" && digits[len(digits)-1] > '9' {
		digits = digits[:len(digits)-1]
	}
	scale, isKnownSuffix := k.findScale(trimmedText[len(digits):])
	parsedNumber, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || !isKnownSuffix || math.IsNaN(parsedNumber) || isHexadecimal(digits) {
		examples := [...]string{`4, 0.5 or "500m"`, `512 (MiB) or "32G"`, "2 or 0.25"}
		return 0, fmt.Errorf("%q is not an amount of %s, like %s", amountText, k, examples[k])
	}
	maxAmount := [...]int64{maxCPUs * Unit, maxMemoryMiB, MaxDevices * Unit}[k]
	amount := parsedNumber * scale
	switch {
	case parsedNumber < 0:
		return 0, fmt.Errorf("%q is negative", amountText)
	case amount > float64(maxAmount):
		return 0, fmt.Errorf("%q exceeds the maximum of %s on one node", amountText, k.FormatAmount(maxAmount))
	case k == Memory:
		return int64(math.Ceil(amount)), nil
	case amount > 0 && math.Round(amount) == 0:
		return 0, fmt.Errorf("%q is below the minimum of 0.001 %s", amountText, k)
	}
	roundedAmount := int64(math.Round(amount))
	if k == GPU && roundedAmount > Unit && roundedAmount%Unit != 0 {
		return 0, fmt.Errorf("%q is neither an integer nor a share of one GPU, which is below 1", amountText)
	}
	return roundedAmount, nil
}

// findScale returns the multiplier for the unit suffix. isKnown is false if suffix is invalid for k.
func (k Kind) findScale(suffix string) (scale float64, isKnown bool) {
	switch {
	case k != Memory && suffix == "":
		return Unit, true
	case k != Memory:
		return 1, suffix == "m"
	case suffix == "":
		return 1, true
	}
	exponent := strings.IndexByte("kmgt", suffix[0]|lowerCaseBit)
	suffixTail := strings.ToLower(suffix[1:])
	return math.Ldexp(1, 10*(exponent-1)), exponent >= 0 &&
		(suffixTail == "" || suffixTail == "i" || suffixTail == "b" || suffixTail == "ib")
}

// lowerCaseBit is set in a lower-case ASCII letter, and clear in an upper-case letter.
const lowerCaseBit = 0x20

func isHexadecimal(digits string) bool {
	return strings.IndexByte(digits, 'x') >= 0 || strings.IndexByte(digits, 'X') >= 0
}
