package sim_test

import (
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

var timeFormats = []struct {
	text     string
	expected sim.Time
}{
	{"90", 90 * sim.Second},
	{"1e-3", sim.Millisecond},
	{"250us", 250},
	{"1.5ms", 1500},
	{"1h30m", 90 * sim.Minute},
	{" 1 H 30 min ", 90 * sim.Minute},
	{"2 days", 2 * sim.Day},
	{"10:30", 630 * sim.Second},
	{"1:00:01", 3601 * sim.Second},
	{"1-12", 36 * sim.Hour},
	{"1-00:30", sim.Day + 30*sim.Minute},
	{"1-00:00:30", sim.Day + 30*sim.Second},
	{"365000d", sim.MaxInputTime},
}

func TestParseTimeAcceptsEveryFormat(t *testing.T) {
	for _, test := range timeFormats {
		if actual, err := sim.ParseTime(test.text); actual != test.expected || err != nil {
			t.Errorf("%q is %v, %v; expected %v", test.text, actual, err, test.expected)
		}
	}
}

func TestParseTimeRejectsInvalidText(t *testing.T) {
	for expectedMessage, texts := range map[string][]string{
		"is not a time": {
			"", "nan", "1 30", "2 12:00:00", "1,5", "1h30", "h", "1w", "1:2:3:4", "1-2-3", "1:-2", "1..5s",
		},
		"is negative": {"-1", " -5m"},
		"1000 years":  {"inf", "1e999", "365001d", "999999-00"},
	} {
		for _, text := range texts {
			if actual, err := sim.ParseTime(text); err == nil || !strings.Contains(err.Error(), expectedMessage) {
				t.Errorf("%q is %v, %v; expected an error with %q", text, actual, err, expectedMessage)
			}
		}
	}
}

func FuzzTime(f *testing.F) {
	examples := []string{"12345d6h7m8.000009s", "300000d1us", "100000d11h44m48.800012s"}
	for _, test := range timeFormats {
		examples = append(examples, test.text)
	}
	testkit.FuzzText(f, examples, 50, func(t *testing.T, text string) {
		parsedTime, err := sim.ParseTime(text)
		if err != nil {
			return
		}
		for _, formattedTime := range []string{parsedTime.String(), sim.Clock{}.Format(parsedTime)} {
			reparsedTime, err := sim.ParseTime(formattedTime)
			if parsedTime < 0 || parsedTime > sim.MaxInputTime || reparsedTime != parsedTime || err != nil {
				t.Fatalf("%q is %d, formatted %s, which is %d, %v", text, parsedTime, formattedTime, reparsedTime, err)
			}
		}
	})
}

func FuzzNodes(f *testing.F) {
	testkit.FuzzText(f, []string{"0-3,8", "8 2-5, 4-7", "9999999", "3-1"}, 100, func(t *testing.T, text string) {
		nodeSet, err := sim.ParseNodes(text)
		if err != nil {
			return
		}
		for i, nodeRange := range nodeSet {
			if nodeRange.Lo < 0 || nodeRange.Len() < 1 || nodeRange.Hi > sim.MaxNodes || i > 0 &&
				nodeSet[i-1].Hi >= nodeRange.Lo {
				t.Fatalf("%q parses to the ranges %#v", text, nodeSet)
			}
		}
		if reparsedSet, err := sim.ParseNodes(nodeSet.String()); !slices.Equal(reparsedSet, nodeSet) {
			t.Fatalf("%q is %v, which parses back as %v, %v", text, nodeSet, reparsedSet, err)
		}
	})
}
