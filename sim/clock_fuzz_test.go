package sim_test

import (
	"testing"
	"time"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

func FuzzDate(f *testing.F) {
	clock := sim.Clock{Epoch: time.Date(1996, time.September, 23, 7, 0, 0, 0, time.UTC)}
	seedTexts := []string{
		"1996-09-24T07:00", "2001-02-03 04:05:06", "1997-01-01T00:00:00+02:00", "Mon 30 Sep 07:00", "2 Jan",
	}
	testkit.FuzzText(f, seedTexts, 50, func(t *testing.T, dateText string) {
		parsedTime, err := clock.Parse(dateText)
		if err != nil {
			return
		}
		reparsedTime, err := clock.Parse(clock.FormatFull(parsedTime))
		if parsedTime < 0 || parsedTime > sim.MaxInputTime || reparsedTime != parsedTime-parsedTime%sim.Second {
			t.Fatalf("%q is %s, and its formatted date is %s, %v", dateText, parsedTime, reparsedTime, err)
		}
	})
}
