package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
)

// buildMachineClock returns the clock of [machine]. An invalid epoch is reported later, by the machine parser.
func (l *Log) buildMachineClock() sim.Clock {
	epoch, _ := sim.ParseDate(l.Machine.Get("epoch").Text)
	return sim.Clock{Epoch: epoch}
}

// alignEpoch copies the log's epoch, if any, to the machine. If the machine already has an epoch, it shifts the log's
// times instead.
func (t *transformer) alignEpoch() error {
	log, clock := t.log, t.log.buildMachineClock()
	switch {
	case log.Epoch.IsZero():
	case !log.Machine.Has("epoch"):
		log.Machine = log.Machine.With("epoch", config.NewString(log.Epoch.Format(time.DateTime)))
	case clock.HasDates():
		offset := sim.Time(log.Epoch.UnixMicro() - clock.Epoch.UnixMicro())
		if firstSubmit := log.Rows[0].Submit; firstSubmit+offset < 0 || firstSubmit+offset > sim.MaxInputTime {
			return log.Machine.Get("epoch").Position.Errorf(
				"epoch: must be within 1000 years before the log's first job, at %s",
				sim.Clock{Epoch: log.Epoch}.ToDate(firstSubmit).Format(time.DateTime))
		}
		t.detachRows()
		log.ShiftTimes(offset)
	}
	return nil
}

// parseWindowBound parses boundValue, the time or date of the option named key. It returns defaultTime if boundValue is
// missing.
func (l *Log) parseWindowBound(key string, boundValue config.Value, defaultTime sim.Time) (sim.Time, error) {
	if boundValue.Kind == config.Missing {
		return defaultTime, nil
	}
	clock := l.buildMachineClock()
	// The first job of an export, which defines the epoch, may be later than the export's start date.
	if date, isDate := sim.ParseDate(boundValue.Text); isDate && date.Before(clock.Epoch) {
		return 0, nil
	}
	bound, err := boundValue.ParseTime(clock)
	if date, isDate := sim.ParseDate(boundValue.Text); isDate && l.TimeZone != nil {
		// The clock uses the UTC offset of the epoch, but the date is in local time.
		bound -= record.GetLocalUTCOffset(l.TimeZone, date) - record.GetLocalUTCOffset(l.TimeZone, clock.Epoch)
	}
	return bound, boundValue.Position.WrapError("trace: "+key, err)
}

// findFirstSubmittedFrom returns the index of the first of rows with a submit time of at least minSubmit.
func findFirstSubmittedFrom(rows []record.Row, minSubmit sim.Time) int {
	rowIndex, _ := slices.BinarySearchFunc(rows, minSubmit, func(row record.Row, submit sim.Time) int {
		return cmp.Compare(row.Submit, submit)
	})
	return rowIndex
}

// selectTimeWindow applies trace.from, trace.until, trace.first and trace.compress.
func (t *transformer) selectTimeWindow() error {
	windowStart, fromErr := t.log.parseWindowBound("from", t.from, 0)
	windowEnd, untilErr := t.log.parseWindowBound("until", t.until, sim.Never)
	if err := cmp.Or(fromErr, untilErr); err != nil {
		return err
	}
	if windowEnd <= windowStart && windowStart > 0 {
		return t.until.Position.Errorf("trace: until must be later than from")
	}
	log := t.log
	startIndex, endIndex := findFirstSubmittedFrom(log.Rows, windowStart), findFirstSubmittedFrom(log.Rows, windowEnd)
	if t.maxJobCount > 0 && startIndex+t.maxJobCount < endIndex {
		endIndex = startIndex + t.maxJobCount
		windowEnd = log.Rows[endIndex-1].Submit + 1
	}
	if startIndex == endIndex {
		clock := t.log.buildMachineClock()
		return fmt.Errorf("no job is submitted between from and until; the log's submit times are from %s to %s",
			clock.FormatFull(log.Rows[0].Submit), clock.FormatFull(log.Rows[len(log.Rows)-1].Submit))
	}
	log.Omissions = slices.DeleteFunc(slices.Clone(log.Omissions), func(omission record.Omission) bool {
		return omission.Submit < windowStart || omission.Submit >= windowEnd
	})
	log.Rows = log.Rows[:endIndex]
	if startIndex > 0 {
		t.dropFinishedJobs(windowStart)
	}
	if t.compressionFactor > 0 && t.compressionFactor != 1 {
		t.compressArrivals()
	}
	return nil
}

// dropFinishedJobs removes the jobs submitted before windowStart, except the jobs that are running or waiting at
// windowStart.
func (t *transformer) dropFinishedJobs(windowStart sim.Time) {
	log := t.log
	var runningCount, waitingCount, unknownCount int
	log.windowStart = windowStart
	log.Rows = slices.DeleteFunc(t.detachRows(), func(row record.Row) bool {
		switch {
		case row.Submit >= windowStart:
		case row.Start == sim.Never:
			unknownCount++
			return true
		case row.Start >= windowStart:
			waitingCount++
		case log.ComputeEnd(&row) > windowStart:
			runningCount++
		default:
			return true
		}
		return false
	})
	if runningCount+waitingCount > 0 {
		log.AddNotice("the time window begins with %s running and %s waiting, as in the log; "+
			"they count as load, but not in waits or responses",
			format.FormatCount(runningCount, "job"), format.GroupThousands(waitingCount))
	}
	if unknownCount > 0 && log.Format != CSV {
		log.AddNotice("the log has no start time for %s before the time window, so it begins without them; "+
			"warmup excludes the first jobs from the metrics", format.FormatCount(unknownCount, "job"))
	}
}

// compressArrivals divides the submit times by compressionFactor. This invalidates the recorded start times, so they
// are cleared, except for jobs submitted before the window.
func (t *transformer) compressArrivals() {
	log := t.log
	compressTime := func(originalTime sim.Time) sim.Time {
		return sim.Seconds(originalTime.Seconds() / t.compressionFactor)
	}
	windowOffset := compressTime(log.windowStart) - log.windowStart
	rows := t.detachRows()
	for i := range rows {
		if row := &rows[i]; row.Submit < log.windowStart {
			row.Submit += windowOffset
			row.Start += windowOffset
		} else {
			row.Submit = compressTime(row.Submit)
			row.Start = sim.Never
		}
	}
	log.windowStart += windowOffset
	log.HasStarts = false
}
