package study

import (
	"errors"
	"fmt"
	"slices"

	"schedlab/scenarios"
	"schedlab/sim"
)

// A runError is the failure of one simulation. The replication's row is marked as failed, and the other rows continue.
type runError struct{ error }

// newRunError prefixes err with the label of replication, unless err already contains the label.
func (s *Study) newRunError(replication *Replication, err error) runError {
	label := s.formatReplicationLabel(replication)
	if policyErr, ok := errors.AsType[*sim.PolicyError](err); ok && policyErr.Policy == label {
		return runError{err}
	}
	return runError{fmt.Errorf("%s: %w", label, err)}
}

// recordFailures sets Row.Err to the error of the row's first failed replication. errs is parallel to replications. The
// results of a failed row are cleared, because a mean over its other replications would be biased.
func recordFailures(replications []*Replication, errs []error) {
	for i, replication := range replications {
		if failure, ok := errors.AsType[runError](errs[i]); ok && replication.Row.Err == nil {
			replication.Row.Err = failure.error
		}
	}
	for _, replication := range replications {
		if row := replication.Row; row.Err != nil {
			replication.Record = Record{Result: scenarios.Result{Policy: row.Policy, Seed: replication.seed}}
		}
	}
}

// JoinRowErrors returns the errors of the failed rows, or nil.
func (s *Study) JoinRowErrors() error {
	var errs []error
	for _, row := range s.Rows() {
		if row.Err != nil && len(errs) < maxNotices {
			errs = append(errs, row.Err)
		}
	}
	return errors.Join(errs...)
}

// ListSuccessfulRows returns the rows that have not failed.
func (s *Study) ListSuccessfulRows() []*Row { return filterSuccessfulRows(s.Rows()) }

func filterSuccessfulRows(rows []*Row) []*Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return row.Err != nil })
}

func (s *Study) listSuccessfulRuns() []*Replication {
	return slices.DeleteFunc(slices.Clone(s.Runs),
		func(replication *Replication) bool { return replication.Row.Err != nil })
}
