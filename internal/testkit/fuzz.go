package testkit

import (
	"flag"
	"testing"

	"schedlab/sim"
)

var mutationTokens = []string{
	"", "", "", "-", "0", "1", "9", "00000", "1e99", "1e-99", "nan", "inf", ".", ",", ":", "=", " ", "\n", "#",
	"d", "us", `"`, "'", `\`, "(", ")", "[", "]", "{", "}", "\x1b", "\xff", "é",
}

// FuzzText runs checkText as a fuzz target. The seed corpus contains seedTexts and, without -fuzz, mutantCount
// deterministic mutations of each.
func FuzzText(f *testing.F, seedTexts []string, mutantCount int, checkText func(t *testing.T, text string)) {
	random := sim.NewRandStream(1, f.Name())
	if flag.Lookup("test.fuzz").Value.String() != "" {
		mutantCount = 0 // The fuzzing engine generates mutations itself.
	}
	for _, seedText := range seedTexts {
		f.Add(seedText)
		for range mutantCount {
			f.Add(MutateText(seedText, &random))
		}
	}
	f.Fuzz(checkText)
}

// MutateText applies one or two edits to text. Each edit replaces up to 2 bytes with a token, or with a substring of
// text.
func MutateText(text string, random *sim.Rand) string {
	for range 1 + random.IntN(2) {
		offset := random.IntN(len(text) + 1)
		replacement := mutationTokens[random.IntN(len(mutationTokens))]
		if random.IntN(5) == 0 {
			suffix := text[random.IntN(len(text)+1):]
			replacement = suffix[:min(random.IntN(30), len(suffix))]
		}
		text = text[:offset] + replacement + text[min(offset+random.IntN(3), len(text)):]
	}
	return text
}
