package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"schedlab/scenarios/config"
	"schedlab/sim"
)

// parseTime parses an absolute time, an offset from the current time ("+10m"), "start", "end" (sim.Never) or, if the
// clock has dates, a time of the current day ("14:00").
func (d *document) parseTime(timeText string) (sim.Time, error) {
	clock, now := d.getClock(), d.session.Now()
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if timeOfDay, err := time.Parse(layout, timeText); err == nil && clock.HasDates() {
			return clock.Parse(clock.ToDate(now).Format(time.DateOnly) + timeOfDay.Format("T15:04:05"))
		}
	}
	parsedTime, err := clock.Parse(strings.TrimLeft(timeText, "+-"))
	switch {
	case strings.EqualFold(timeText, "start"):
		return d.session.FirstEventTime(), nil
	case strings.EqualFold(timeText, "end"):
		return sim.Never, nil
	case strings.HasPrefix(timeText, "+"):
		return now + parsedTime, err
	case strings.HasPrefix(timeText, "-"):
		return max(now-parsedTime, 0), err
	}
	return parsedTime, err
}

var keyValuePattern = regexp.MustCompile(`\w+=[^\s"]+`)

// resolveRelativeTimes replaces the relative times in commandText by absolute times, which a recording can replay.
func (d *document) resolveRelativeTimes(commandText string) string {
	parsedCommand, err := d.getScenario().SplitCommand(commandText)
	if err != nil {
		return commandText
	}
	return keyValuePattern.ReplaceAllStringFunc(commandText, func(keyValueText string) string {
		key, valueText, _ := strings.Cut(keyValueText, "=")
		isTimeKey := slices.ContainsFunc(parsedCommand.Spec.Fields, func(keyInfo config.KeyInfo) bool {
			return keyInfo.IsTime && strings.EqualFold(keyInfo.Name, key)
		})
		resolvedTime, err := d.parseTime(valueText)
		if !isTimeKey || err != nil || resolvedTime == sim.Never {
			return keyValueText
		}
		if absoluteTime, err := d.getClock().Parse(valueText); err == nil && absoluteTime == resolvedTime {
			return keyValueText
		}
		return key + "=" + d.getClock().FormatFull(resolvedTime)
	})
}
