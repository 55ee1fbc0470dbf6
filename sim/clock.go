package sim

import (
	"fmt"
	"strings"
	"time"

	"schedlab/sim/format"
)

// A Clock formats and parses simulation times: as elapsed time or, if it has an epoch, as dates.
type Clock struct {
	// Epoch is the site's local date at time 0, stored as UTC. The zero value means no epoch.
	Epoch time.Time
	// IsUnitless formats times as bare numbers of seconds, as textbook exercises write them.
	IsUnitless bool
	// Resolution, if positive, is the duration to whose multiples Format rounds a time. It rounds up, so that a seek
	// to the formatted time of an event includes that event.
	Resolution Time
}

// HasDates reports whether the clock has an epoch.
func (c Clock) HasDates() bool { return !c.Epoch.IsZero() }

// ToDate converts t to a calendar date.
func (c Clock) ToDate(t Time) time.Time {
	return time.UnixMicro(c.Epoch.UnixMicro() + int64(t)).UTC()
}

// Format returns t as "1:40", "2:05:00", "3-02:05:00", "250us" or "Mon 23 Sep 07:00".
func (c Clock) Format(t Time) string {
	if t >= Never || t < 0 {
		return t.String()
	}
	if c.IsUnitless {
		return c.FormatDuration(t)
	}
	t = t.RoundUp(c.Resolution)
	if c.HasDates() {
		date := c.ToDate(t)
		if date.Second() != 0 || date.Nanosecond() != 0 {
			return date.Format("Mon 2 Jan 15:04:05.999")
		}
		return date.Format("Mon 2 Jan 15:04")
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%06d", t%Second), ".0")
	hours := t % Day / Hour
	minutes := t % Hour / Minute
	seconds := t % Minute / Second
	switch {
	case t >= Day:
		return fmt.Sprintf("%d-%02d:%02d:%02d%s", t/Day, hours, minutes, seconds, fraction)
	case t >= Hour:
		return fmt.Sprintf("%d:%02d:%02d%s", hours, minutes, seconds, fraction)
	case t > 0 && t < Second:
		return t.String()
	}
	return fmt.Sprintf("%d:%02d%s", minutes, seconds, fraction)
}

// FormatDuration returns the rounded duration for display: "2h5m", or "5.67" if the clock is unitless.
func (c Clock) FormatDuration(duration Time) string {
	if c.IsUnitless && duration < Never {
		return format.FormatDecimal(duration.Seconds())
	}
	return duration.FormatApproximate()
}

// FormatFull is like Format, but ignores Resolution, and writes a date in ISO 8601 with its year.
func (c Clock) FormatFull(t Time) string {
	if c.HasDates() {
		return c.ToDate(t).Format("2006-01-02T15:04:05")
	}
	c.Resolution = 0
	return c.Format(t)
}

// ParseDate parses a date with an optional time of day, such as 1996-09-23T07:00.
func ParseDate(text string) (time.Time, bool) {
	if strings.Count(text, "-") < 2 {
		return time.Time{}, false // Fast path: this is called for every time in a CSV file.
	}
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, time.RFC3339} {
		if date, err := time.Parse(layout, text); err == nil {
			_, offset := date.Zone()
			return date.UTC().Add(time.Duration(offset) * time.Second), true
		}
	}
	return time.Time{}, false
}

// Parse parses a simulation time: any form that ParseTime accepts, or a date if the clock has an epoch.
func (c Clock) Parse(text string) (Time, error) {
	date, isDate := ParseDate(text)
	if !isDate {
		parsedTime, err := ParseTime(text)
		if err == nil || !c.HasDates() {
			return parsedTime, err
		}
		date, isDate = c.parseDisplayDate(text)
		if !isDate {
			return 0, fmt.Errorf("%w, nor a date like %s", err, c.Epoch.Format("2006-01-02T15:04"))
		}
	}
	if !c.HasDates() {
		return 0, fmt.Errorf("%q is a date, but machine.epoch is not set", text)
	}
	parsedTime := Time(date.UnixMicro() - c.Epoch.UnixMicro())
	if parsedTime < 0 || parsedTime > MaxInputTime {
		return 0, fmt.Errorf("%q is not within 1000 years after the epoch, %s", text, c.Epoch.Format(time.DateTime))
	}
	return parsedTime, nil
}

// parseDisplayDate parses text in the layout of Format. That layout omits the year, so the result has the first year
// from the epoch on in which the date and the weekday match.
func (c Clock) parseDisplayDate(text string) (time.Time, bool) {
	const calendarCycleYears = 28
	text = strings.TrimSpace(text)
	for _, layout := range []string{"2 Jan 15:04:05", "2 Jan 15:04", "2 Jan"} {
		for _, weekdayLayout := range []string{"Mon ", ""} {
			for year := c.Epoch.Year(); year <= c.Epoch.Year()+calendarCycleYears; year++ {
				date, err := time.Parse("2006 "+weekdayLayout+layout, fmt.Sprintf("%04d %s", year, text))
				if err != nil || date.Before(c.Epoch) {
					continue
				}
				if weekdayLayout == "" || strings.EqualFold(date.Format("Mon"), text[:3]) {
					return date, true
				}
			}
		}
	}
	return time.Time{}, false
}
