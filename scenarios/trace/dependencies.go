package trace

import (
	"slices"

	"schedlab/scenarios/trace/record"
	"schedlab/sim/batch"
)

// getDependentDetail returns the Detail of a batch job that has dependencies, and otherwise nil.
func getDependentDetail(extra record.Extra) *batch.Detail {
	if detail, ok := extra.Detail.(*batch.Detail); ok && len(detail.After)+len(detail.AfterAny) > 0 {
		return detail
	}
	return nil
}

// resolveDependencies indexes the jobs by id if any job has dependencies. For formats other than CSV, it removes
// dependencies on jobs that were skipped or filtered out.
func (l *Log) resolveDependencies() error {
	if !slices.ContainsFunc(l.Extras, func(extra record.Extra) bool { return getDependentDetail(extra) != nil }) {
		return nil
	}
	l.rowIndexByID = make(map[string]int, len(l.Rows))
	for i := range l.Rows {
		l.rowIndexByID[l.ID(&l.Rows[i])] = i
	}
	if l.Format == CSV {
		return nil
	}
	l.Extras = slices.Clone(l.Extras)
	for i := range l.Rows {
		row := &l.Rows[i]
		detail := getDependentDetail(l.Extra(row))
		if detail == nil {
			continue
		}
		isAbsent := func(id string) bool {
			rowIndex, exists := l.rowIndexByID[id]
			return !exists || rowIndex == i
		}
		resolvedDetail := *detail
		resolvedDetail.After = slices.DeleteFunc(slices.Clone(detail.After), isAbsent)
		resolvedDetail.AfterAny = slices.DeleteFunc(slices.Clone(detail.AfterAny), isAbsent)
		l.Extras[row.ExtraID-1].Detail = &resolvedDetail
	}
	return nil
}
