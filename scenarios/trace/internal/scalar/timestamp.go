package scalar

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"schedlab/sim"
)

// maxUnixSeconds is the latest timestamp, in the year 2242.
const maxUnixSeconds = 1 << 33

// ErrNotTimestamp is returned for text that matches no date format.
var ErrNotTimestamp = errors.New("is not a time like 2024-03-01T09:30:00")

var (
	// timeOfDayPattern captures the hour, minute, second, AM or PM, and UTC offset.
	timeOfDayPattern = regexp.MustCompile(
		`(?:^|[T _-])(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?(?: |$)`)
	weekdayPattern = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*`)
	// yearLastPattern matches a date whose day and month may be in either order.
	yearLastPattern = regexp.MustCompile(`\b(\d\d?)(?:/(\d\d?)/(?:\d\d)?\d\d|-(\d\d?)-\d{4})\b`)
	dateSeparators  = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ", "SEPT ", "SEP ")

	unambiguousLayouts = []string{
		"2006 1 2", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06",
	}
	dayFirstLayouts   = []string{"2 1 2006", "2 1 06"}
	monthFirstLayouts = []string{"1 2 2006", "1 2 06"}
)

// A TimestampParser parses all the timestamps of one file, which share a date order and a time zone.
type TimestampParser struct {
	// ReadSample, if not nil, returns a sample of the file, from which the order of day and month is inferred.
	ReadSample func() string
	// IsAbsolute is true if the timestamps are Unix times or have UTC offsets, so that they are continuous across a
	// daylight saving transition. UTCOffset is the offset of the first timestamp.
	IsAbsolute bool
	UTCOffset  sim.Time

	// yearLastLayouts is nil until the order of day and month is known.
	yearLastLayouts []string
	// cachedDate is the most recent ISO 8601 date, which consecutive cells usually share. cachedMidnight is 00:00 on
	// that date.
	cachedDate     string
	cachedMidnight sim.Time
}

// Parse converts Unix seconds, or a date with an optional time of day, to the time since the Unix epoch. It treats a
// time without a UTC offset as UTC.
func (p *TimestampParser) Parse(text string) (sim.Time, error) {
	const minUnixLength = len("100000000")
	timestamp, isISO := p.parseISO(text)
	var err error
	switch {
	case isISO:
	case len(text) >= minUnixLength && IsDigits(strings.TrimSuffix(text, ".0")):
		seconds, _ := ParseNumber(text) // an overflow returns 0, which is out of range
		timestamp, p.IsAbsolute = sim.Seconds(seconds), true
	case len(text) < len("1/3/24") || !strings.ContainsAny(text, "0123456789"):
		err = ErrNotTimestamp
	default:
		timestamp, err = p.parseAnyLayout(strings.ToUpper(strings.Join(strings.Fields(text), " ")))
	}
	if err == nil && (timestamp <= 0 || timestamp > maxUnixSeconds*sim.Second) {
		err = ErrNotTimestamp
	}
	return timestamp, err
}

// parseISO is the fast path for YYYY-MM-DDTHH:MM:SS.
func (p *TimestampParser) parseISO(text string) (timestamp sim.Time, ok bool) {
	if len(text) != len(time.DateTime) || text[10] != 'T' && text[10] != ' ' {
		return 0, false
	}
	date, timeOfDay := text[:10], text[11:]
	if date != p.cachedDate {
		midnight, err := time.Parse(time.DateOnly, date)
		if err != nil {
			return 0, false
		}
		p.cachedDate, p.cachedMidnight = date, sim.Time(midnight.UnixMicro())
	}
	var seconds sim.Time
	for i, maxValue := range [...]byte{23, 59, 59} {
		digits := timeOfDay[3*i:][:2]
		component := (digits[0]-'0')*10 + digits[1] - '0'
		if !IsDigits(digits) || component > maxValue || i > 0 && timeOfDay[3*i-1] != ':' {
			return 0, false
		}
		seconds = seconds*60 + sim.Time(component)
	}
	return p.cachedMidnight + seconds*sim.Second, true
}

// parseAnyLayout parses text, which must be upper case. The time of day may precede the year, as in the output of
// date(1).
func (p *TimestampParser) parseAnyLayout(text string) (sim.Time, error) {
	var timeOfDay sim.Time
	if match := timeOfDayPattern.FindStringSubmatch(text); match != nil {
		hour, _ := strconv.Atoi(match[1])
		minute, _ := strconv.Atoi(match[2])
		second, _ := strconv.ParseFloat(strings.Replace(match[3], ",", ".", 1), 64)
		if hour > 23 || minute > 59 || second >= 60 || match[4] != "" && hour > 12 {
			return 0, ErrNotTimestamp
		}
		switch match[4] {
		case "AM":
			hour %= 12
		case "PM":
			hour = hour%12 + 12
		}
		timeOfDay = sim.Time(hour)*sim.Hour + sim.Time(minute)*sim.Minute + sim.Seconds(second)
		timeOfDay -= p.parseUTCOffset(match[5])
		text = strings.Replace(text, match[0], " ", 1)
	}
	midnight, err := p.parseDate(weekdayPattern.ReplaceAllString(text, ""))
	return sim.Time(midnight.UnixMicro()) + timeOfDay, err
}

// parseUTCOffset parses text as +HH, +HHMM or +HH:MM. It returns 0 for "", Z, UTC and GMT.
func (p *TimestampParser) parseUTCOffset(text string) (offset sim.Time) {
	if strings.ContainsAny(text, "+-") {
		signedDigits, _ := strconv.Atoi((strings.Replace(text, ":", "", 1) + "00")[:len("+HHMM")])
		offset = sim.Time(signedDigits/100)*sim.Hour + sim.Time(signedDigits%100)*sim.Minute
	}
	if text != "" && !p.IsAbsolute {
		p.IsAbsolute, p.UTCOffset = true, offset
	}
	return offset
}

func (p *TimestampParser) parseDate(text string) (time.Time, error) {
	layouts := unambiguousLayouts
	if strings.Count(text, ".") == 2 && strings.IndexByte(strings.TrimSpace(text), '.') <= len("DD") {
		layouts = append(dayFirstLayouts, layouts...)
	} else if match := yearLastPattern.FindStringSubmatch(text); match != nil {
		if p.yearLastLayouts == nil {
			p.inferDateOrder(text)
		}
		layouts = p.yearLastLayouts
		if layouts == nil {
			return time.Time{}, errors.New("is ambiguous: no nearby date determines whether the day or the month is " +
				"first; write dates like 2024-03-01")
		}
	}
	text = strings.Join(strings.Fields(dateSeparators.Replace(text)), " ")
	for _, layout := range layouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	return time.Time{}, ErrNotTimestamp
}

// inferDateOrder sets yearLastLayouts from the first date in text or the sample that has a day above 12.
func (p *TimestampParser) inferDateOrder(text string) {
	const monthCount = 12
	if p.ReadSample != nil {
		text += "\n" + p.ReadSample()
	}
	for line := range strings.Lines(text) {
		for _, match := range yearLastPattern.FindAllStringSubmatch(line, -1) {
			firstNumber, _ := strconv.Atoi(match[1])
			secondNumber, _ := strconv.Atoi(match[2] + match[3])
			switch {
			case firstNumber > monthCount:
				p.yearLastLayouts = dayFirstLayouts
				return
			case secondNumber > monthCount:
				p.yearLastLayouts = monthFirstLayouts
				return
			}
		}
	}
}

// WrapTimestampError prefixes err, an error of Parse, with the input text. It returns nil if err is nil.
func WrapTimestampError(text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%.40q %w", text, err)
}
