package csv

import (
	"fmt"
	"strconv"
	"strings"

	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/sim"
)

// timeFormats records the time formats used in one column. Slurm parses 1:30 as minutes and seconds, but a spreadsheet
// writes it for hours and minutes, and uses three components for 24 hours or more.
type timeFormats struct {
	// Sample cells: 1:30 for twoPartExample, 2:00:00 for threePartExample, and 26:00:00 for overDayExample.
	twoPartExample, threePartExample, overDayExample string
}

// trackTimeFormat stores cell as the example of its time format.
func (f *timeFormats) trackTimeFormat(cell string) {
	const hoursPerDay = 24
	firstComponent, remainder, hasColon := strings.Cut(cell, ":")
	if !hasColon || !scalar.IsDigits(firstComponent) || strings.Trim(cell, "0:") == "" {
		return
	}
	if scalar.IsDigits(remainder) {
		if f.twoPartExample == "" {
			f.twoPartExample = cell
		}
		return
	}
	f.threePartExample = cell
	if hours, _ := strconv.Atoi(firstComponent); hours >= hoursPerDay {
		f.overDayExample = cell
	}
}

// checkTimeFormats returns an error if a column mixes two-part and three-part times, or has two-part times while any
// column has a time of 24 hours or more.
func (b *columnBinding) checkTimeFormats(rows *table.Table) error {
	for _, column := range b.keyColumns {
		if column.twoPartExample == "" {
			continue
		}
		conflictingCell := column.threePartExample
		for i := 0; conflictingCell == "" && i < len(b.keyColumns); i++ {
			conflictingCell = b.keyColumns[i].overDayExample
		}
		if conflictingCell != "" {
			return fmt.Errorf("%[1]s: %[2]s is ambiguous next to %[3]s: it may be hours and minutes, or minutes "+
				`and seconds; name the column "%[1]s (hh:mm)" or "%[1]s (mm:ss)", or write all times in three parts`,
				rows.RawNames[column.Column], column.twoPartExample, conflictingCell)
		}
	}
	return nil
}

// warnAboutTwoPartTimes adds a notice for each column that has two-part times and no unit.
func (r *reader) warnAboutTwoPartTimes() {
	for _, column := range r.keyColumns {
		if duration, err := sim.ParseTime(column.twoPartExample); err == nil {
			r.Set.AddNotice("the column %s is read as minutes and seconds, so %s is %v; "+
				`for hours and minutes, name it "%[1]s (hh:mm)"`,
				r.rows.RawNames[column.Column], column.twoPartExample, duration)
		}
	}
}
