package study

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A Replication is one run of a Row.
type Replication struct {
	Row *Row
	// Slice is nil unless the study splits a trace.
	Slice *Slice
	seed  uint64
	Record
	// IsCached is true if Record was loaded from the Store instead of simulated.
	IsCached bool
}

// A Record is the result of a replication.
type Record struct {
	scenarios.Result
	// Machine is the formatted size of the machine, for example "16 nodes".
	Machine string
	Notices []string
	// RejectedCommands contains the indexes of the rejected events that would have changed the machine.
	RejectedCommands []int
}

// A Shard is one of Count equal partitions of a study. Number is 1-based. The zero Shard is the entire study.
type Shard struct{ Number, Count int }

// ParseShard parses shardText, which has the form I/N, where I is from 1 to N.
func ParseShard(shardText string) (Shard, error) {
	numberText, countText, _ := strings.Cut(shardText, "/")
	shardNumber, numberErr := strconv.Atoi(numberText)
	shardCount, countErr := strconv.Atoi(countText)
	if numberErr != nil || countErr != nil || shardNumber < 1 || shardNumber > shardCount {
		return Shard{}, fmt.Errorf("--shard: %q is not I/N with I from 1 to N, as in 2/8", shardText)
	}
	return Shard{Number: shardNumber, Count: shardCount}, nil
}

// SelectShard returns the replications of shard. Round-robin assignment distributes slow policies evenly over the
// shards.
func (s *Study) SelectShard(shard Shard) []*Replication {
	var replications []*Replication
	for i, replication := range s.Runs {
		if shard.Count == 0 || i%shard.Count == shard.Number-1 {
			replications = append(replications, replication)
		}
	}
	return replications
}

// A progressAggregator averages the progress of concurrent replications.
type progressAggregator struct {
	replicationCount int
	// reportTotal may be nil.
	reportTotal func(fraction float64)
	// completedUnits sums the progress of all replications. A finished replication contributes unitsPerReplication.
	completedUnits atomic.Int64
}

const unitsPerReplication = 1 << 20

// newReporter returns the progress callback for one replication.
func (a *progressAggregator) newReporter() func(fraction float64) {
	var reportedUnits int64
	return func(fraction float64) {
		if a.reportTotal == nil {
			return
		}
		currentUnits := int64(fraction * unitsPerReplication)
		totalUnits := a.completedUnits.Add(currentUnits - reportedUnits)
		reportedUnits = currentUnits
		a.reportTotal(float64(totalUnits) / unitsPerReplication / float64(a.replicationCount))
	}
}

// RunReplications sets the Record of each of replications, using GOMAXPROCS workers. A failed simulation sets
// Row.Err, and is an error only if every row of the study fails. Any other error cancels the other replications.
// store and reportProgress may be nil. reportProgress is called concurrently.
func (s *Study) RunReplications(
	ctx context.Context, replications []*Replication, store *Store, reportProgress func(fraction float64),
) error {
	workerCtx, cancelWorkers := context.WithCancel(ctx)
	defer cancelWorkers()
	progress := &progressAggregator{replicationCount: len(replications), reportTotal: reportProgress}
	errs := make([]error, len(replications))
	var claimedCount atomic.Int64
	var failedRows sync.Map
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(replications)) {
		workers.Go(func() {
			for workerCtx.Err() == nil {
				replicationIndex := int(claimedCount.Add(1)) - 1
				if replicationIndex >= len(replications) {
					return
				}
				reportFraction := progress.newReporter()
				row := replications[replicationIndex].Row
				if _, hasFailed := failedRows.Load(row); !hasFailed && row.Err == nil {
					errs[replicationIndex] = s.runReplication(workerCtx, replications[replicationIndex], store,
						reportFraction)
				}
				if _, isRunError := errors.AsType[runError](errs[replicationIndex]); isRunError {
					failedRows.Store(row, true)
				} else if errs[replicationIndex] != nil {
					cancelWorkers()
				}
				reportFraction(1)
			}
		})
	}
	workers.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, err := range errs {
		_, isRunError := errors.AsType[runError](err)
		if err != nil && !isRunError && !errors.Is(err, context.Canceled) {
			return err
		}
	}
	recordFailures(replications, errs)
	s.collectNotices(replications)
	if len(s.ListSuccessfulRows()) == 0 {
		return s.JoinRowErrors()
	}
	return nil
}

// runReplication loads the Record of replication from store. On a cache miss, it runs the simulation and saves the
// Record.
func (s *Study) runReplication(
	ctx context.Context, replication *Replication, store *Store, reportProgress func(fraction float64),
) error {
	variant, err := s.BuildVariant(replication)
	if err != nil {
		return err
	}
	var storeKey string
	if store != nil {
		storeKey = store.computeKey(variant, replication.Slice)
		replication.Record, replication.IsCached = store.loadRecord(storeKey)
		if replication.IsCached {
			return nil
		}
	}
	run, err := variant.StartRun(nil)
	if err == nil {
		err = run.RunUntilWithProgress(ctx, sim.Never, reportProgress)
	}
	if err != nil {
		return s.newRunError(replication, err)
	}
	layout := run.Machine.Layout()
	replication.Record = Record{
		Result:           run.Result(),
		Machine:          format.FormatCount(layout.Capacity(), layout.Unit),
		Notices:          run.Notices,
		RejectedCommands: run.RejectedEventIndexes,
	}
	if store != nil {
		return store.saveRecord(storeKey, replication.Record)
	}
	return nil
}

// collectNotices adds each distinct notice of replications to the study, prefixed with the labels of the affected rows.
func (s *Study) collectNotices(replications []*Replication) {
	var notices []string
	replicationsByNotice := map[string][]*Replication{}
	for _, replication := range replications {
		for _, notice := range replication.Notices {
			if replicationsByNotice[notice] == nil {
				notices = append(notices, notice)
			}
			replicationsByNotice[notice] = append(replicationsByNotice[notice], replication)
		}
	}
	for _, notice := range notices {
		s.addNotices(s.formatNoticeScope(replicationsByNotice[notice]) + ": " + notice)
	}
}

// formatNoticeScope returns the row labels of replications, which must be in the order of Runs.
func (s *Study) formatNoticeScope(replications []*Replication) string {
	replications = slices.Compact(replications)
	switch len(replications) {
	case 1:
		return "under " + s.formatReplicationLabel(replications[0])
	case len(s.Runs):
		return "in every run"
	}
	var labels []string
	isSameRow := func(a, b *Replication) bool { return a.Row == b.Row }
	for _, replication := range slices.CompactFunc(replications, isSameRow) {
		label := s.FormatRowLabel(replication.Row)
		if len(s.Axes) > 0 {
			label = "(" + label + ")"
		}
		labels = append(labels, label)
	}
	return "under " + format.TruncateList(labels)
}

// formatReplicationLabel returns the row and the slice or seed of replication, which suffice to reproduce it.
func (s *Study) formatReplicationLabel(replication *Replication) string {
	label := s.FormatRowLabel(replication.Row)
	switch {
	case replication.Slice != nil:
		return fmt.Sprintf("%s, the slice from %v", label, replication.Slice.From)
	case s.SeedCount > 1:
		return fmt.Sprintf("%s, seed %d", label, replication.seed)
	}
	return label
}
