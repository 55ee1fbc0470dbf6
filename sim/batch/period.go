package batch

import (
	"time"

	"schedlab/sim"
)

const week = 7 * sim.Day

// A Period is a weekly time range, with a maximum time limit for the jobs that start in it.
type Period struct {
	Name string
	// Days marks the days on which the period begins, indexed by time.Weekday.
	Days [7]bool
	// From and Until are times of day. If Until is not after From, the period ends on the next day.
	From, Until sim.Time
	// MaxLimit is sim.Never if the period admits every limit.
	MaxLimit sim.Time
}

// computeTimeOfWeek returns the time from the start of Sunday to simTime. Without an epoch, time 0 is the start of a
// Monday.
func computeTimeOfWeek(clock sim.Clock, simTime sim.Time) sim.Time {
	const unixEpochOffset = sim.Time(time.Thursday) * sim.Day // 1 January 1970 was a Thursday
	return ((sim.Time(clock.Epoch.UnixMicro())+unixEpochOffset+simTime)%week + week) % week
}

func (p *Period) containsTime(timeOfWeek sim.Time) bool {
	day, timeOfDay := timeOfWeek/sim.Day, timeOfWeek%sim.Day
	if p.From < p.Until {
		return p.Days[day] && timeOfDay >= p.From && timeOfDay < p.Until
	}
	previousDay := (day + 6) % 7
	return p.Days[day] && timeOfDay >= p.From || p.Days[previousDay] && timeOfDay < p.Until
}

// FindPeriod returns the first element of c.Periods that contains simTime, or nil.
func (c *Config) FindPeriod(clock sim.Clock, simTime sim.Time) *Period {
	timeOfWeek := computeTimeOfWeek(clock, simTime)
	for i := range c.Periods {
		if c.Periods[i].containsTime(timeOfWeek) {
			return &c.Periods[i]
		}
	}
	return nil
}

// FindPeriodBoundary returns the first time after afterTime at which the result of FindPeriod changes, or Never.
func (c *Config) FindPeriodBoundary(clock sim.Clock, afterTime sim.Time) sim.Time {
	currentPeriod := c.FindPeriod(clock, afterTime)
	for simTime := afterTime; simTime < afterTime+week && len(c.Periods) > 0; {
		timeOfDay, minDistance := computeTimeOfWeek(clock, simTime)%sim.Day, sim.Day
		for _, period := range c.Periods {
			for _, boundary := range [...]sim.Time{period.From, period.Until} {
				minDistance = min(minDistance, (boundary-timeOfDay+sim.Day-1)%sim.Day+1)
			}
		}
		simTime += minDistance
		if c.FindPeriod(clock, simTime) != currentPeriod {
			return simTime
		}
	}
	return sim.Never
}

// findMaxLimit returns the maximum time limit of a job that starts at startTime.
func (c *Config) findMaxLimit(clock sim.Clock, startTime sim.Time) sim.Time {
	if period := c.FindPeriod(clock, startTime); period != nil {
		return period.MaxLimit
	}
	return sim.Never
}

// findAdmittingTime returns the first time at or after minStart at which a job with timeLimit may start, or Never.
func (c *Config) findAdmittingTime(clock sim.Clock, minStart, timeLimit sim.Time) sim.Time {
	for startTime := minStart; startTime < minStart+week; startTime = c.FindPeriodBoundary(clock, startTime) {
		if timeLimit <= c.findMaxLimit(clock, startTime) {
			return startTime
		}
	}
	return sim.Never
}
