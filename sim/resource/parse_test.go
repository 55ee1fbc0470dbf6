package resource_test

import (
	"testing"

	"schedlab/sim/resource"
)

func TestParseAmount(t *testing.T) {
	const invalidAmount = -1
	expectedByKind := map[resource.Kind]map[string]int64{
		resource.CPU: {"4": 4000, "0.5": 500, "500m": 500, "-1": invalidAmount, "4G": invalidAmount,
			"0.0001": invalidAmount,
			"":       invalidAmount},
		resource.Memory: {
			"512": 512, "32G": 32768, "32 gb": 32768, "1.5Ti": 1572864, "1K": 1, "8X": invalidAmount,
			"inf": invalidAmount,
		},
		resource.GPU: {"2": 2000, "0.25": 250, "1.5": invalidAmount, "65": invalidAmount, "nan": invalidAmount},
	}
	for kind, expectedByText := range expectedByKind {
		for amountText, expected := range expectedByText {
			if actual, err := kind.Parse(amountText); (err != nil) != (expected == invalidAmount) || err == nil &&
				actual != expected {
				t.Errorf("%s: Parse(%q) = %d, %v; expected %d", kind, amountText, actual, err, expected)
			}
		}
	}
}

func FuzzFormattedAmountParsesToItself(f *testing.F) {
	for _, amountText := range []string{"4", "500m", "1.5Ti", "1280", "0.25", "1025G"} {
		f.Add(amountText)
	}
	f.Fuzz(func(t *testing.T, amountText string) {
		for _, kind := range resource.Kinds {
			amount, err := kind.Parse(amountText)
			if err != nil {
				continue
			}
			if parsedAmount, err := kind.Parse(kind.FormatQuantity(amount)); err != nil || parsedAmount != amount {
				t.Errorf("%s: %q is %d, but %q is %d, %v", kind, amountText, amount, kind.FormatQuantity(amount),
					parsedAmount, err)
			}
		}
	})
}
