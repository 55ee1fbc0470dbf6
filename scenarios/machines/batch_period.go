package machines

import (
	"fmt"
	"strings"
	"time"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
)

const (
	maxPeriodCount = 64
	daysPerWeek    = 7
)

var periodKeys = config.Keys[batch.Period]{
	config.BindKey(config.KeyInfo{Name: "name"}, readID, func(p *batch.Period) *string { return &p.Name }),
	config.BindKey(config.KeyInfo{Name: "days"}, readDays, func(p *batch.Period) *[daysPerWeek]bool { return &p.Days }),
	config.BindKey(config.KeyInfo{Name: "from"}, readTimeOfDay, func(p *batch.Period) *sim.Time { return &p.From }),
	config.BindKey(config.KeyInfo{Name: "until"}, readTimeOfDay, func(p *batch.Period) *sim.Time { return &p.Until }),
	config.BindKey(config.KeyInfo{Name: "max_limit"},
		config.Value.ParsePositiveDuration, func(p *batch.Period) *sim.Time { return &p.MaxLimit }),
}

func readPeriods(rawValue config.Value) ([]batch.Period, error) {
	if len(rawValue.ListItems()) > maxPeriodCount {
		return nil, fmt.Errorf("more than %d periods", maxPeriodCount)
	}
	allDays := [daysPerWeek]bool{true, true, true, true, true, true, true}
	return rawValue.ParseItems(func(element config.Value) (batch.Period, error) {
		period := batch.Period{Name: "unnamed", Days: allDays, MaxLimit: sim.Never}
		err := periodKeys.ReadValue(&period, "", element)
		return period, err
	})
}

// readDays parses rawValue as a list of weekdays and inclusive ranges. A range may wrap around the end of the week.
func readDays(rawValue config.Value) (isIncluded [daysPerWeek]bool, err error) {
	for _, element := range rawValue.ListItems() {
		firstName, lastName, isRange := strings.Cut(element.Text, "-")
		if !isRange {
			lastName = firstName
		}
		firstDay, lastDay := parseWeekday(firstName), parseWeekday(lastName)
		if firstDay < 0 || lastDay < 0 {
			return isIncluded, fmt.Errorf(`%q is not a day or a range of days, like "Sat" or "Mon-Fri"`, element.Text)
		}
		for day := firstDay; day != lastDay; day = (day + 1) % daysPerWeek {
			isIncluded[day] = true
		}
		isIncluded[lastDay] = true
	}
	return isIncluded, nil
}

// parseWeekday returns the time.Weekday number whose name starts with prefix, or -1. prefix must have at least 2
// letters.
func parseWeekday(prefix string) int {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	for day := range daysPerWeek {
		if len(prefix) >= 2 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), prefix) {
			return day
		}
	}
	return -1
}

// readTimeOfDay parses rawValue as HH:MM or HH:MM:SS. sim.ParseTime would interpret the first form as MM:SS.
func readTimeOfDay(rawValue config.Value) (sim.Time, error) {
	timeText := rawValue.Text
	if strings.Count(timeText, ":") == 1 {
		timeText += ":00"
	}
	offset, err := sim.ParseTime(timeText)
	if err != nil || offset > sim.Day || !strings.Contains(timeText, ":") {
		return 0, fmt.Errorf(`%q is not a time of day, like "07:00"`, rawValue.Text)
	}
	return offset % sim.Day, nil
}
