package elastic

import (
	"fmt"
	"math"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
)

// The reason codes of starts.
const (
	CodeInOrder          sim.ReasonCode = "in-order"
	CodeOutOfOrder       sim.ReasonCode = "out-of-order"
	CodeStartAfterShrink sim.ReasonCode = "made-room"
)

// The reason codes of resizes.
const (
	CodeShrinkForStart  sim.ReasonCode = "makes-room"
	CodeShrinkForGrowth sim.ReasonCode = "outbid"
	CodeGrowIntoFree    sim.ReasonCode = "free-nodes"
	CodeGrowByTransfer  sim.ReasonCode = "gains-most"
)

// maxListedJobs is the maximum number of job IDs in a sentence. Further jobs are reported as a count.
const maxListedJobs = 3

// formatList formats each of items with formatItem, and joins them: "A", "A and B", or "A, B, C and 4 more".
func formatList[T any](items []T, formatItem func(T) string) string {
	var itemTexts []string
	for _, item := range items[:min(len(items), maxListedJobs)] {
		itemTexts = append(itemTexts, formatItem(item))
	}
	if len(items) > maxListedJobs {
		itemTexts = append(itemTexts, format.GroupThousands(len(items)-maxListedJobs)+" more")
	}
	return format.JoinList(itemTexts)
}

func formatJobIDs(jobs []*batch.Job) string { return formatList(jobs, (*batch.Job).ID) }

// selectPluralForm returns singular if count is 1, and plural otherwise.
func selectPluralForm(count int, singular, plural string) string {
	if count == 1 {
		return singular
	}
	return plural
}

// buildJobListFields returns the field namePrefix_jobs with len(jobs) and, unless jobs is empty, namePrefix_job with
// the first ID.
func buildJobListFields(namePrefix string, jobs []*batch.Job) sim.ReasonFields {
	fields := sim.ReasonFields{sim.NewIntField(namePrefix+"_jobs", len(jobs))}
	if len(jobs) > 0 {
		fields = append(fields, sim.NewTextField(namePrefix+"_job", jobs[0].ID()))
	}
	return fields
}

func listShrunkJobs(shrinks []shrinkAction) []*batch.Job {
	jobs := make([]*batch.Job, len(shrinks))
	for i, shrink := range shrinks {
		jobs[i] = shrink.allocation.Job
	}
	return jobs
}

var (
	freeNodesReason sim.Reason = sim.Words{Code: CodeGrowIntoFree, Summary: "into free nodes", Text: "into free nodes"}

	highestGainReason sim.Reason = sim.Words{
		Code:    CodeGrowIntoFree,
		Summary: "into free nodes",
		Text:    "into free nodes, from which it gains most",
	}
)

// A priorityShrinkReason explains a shrink that admits a job of higher priority.
type priorityShrinkReason struct{ admittedJob *batch.Job }

func (r priorityShrinkReason) Words(sim.Clock) sim.Words {
	jobID, priorityText := r.admittedJob.ID(), format.FormatNumber(r.admittedJob.Priority())
	return sim.Words{
		Code:    CodeShrinkForStart,
		Summary: "for " + jobID,
		Text:    fmt.Sprintf("to free nodes for %s, whose priority is %s", jobID, priorityText),
	}
}

func (r priorityShrinkReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("receiving_job", r.admittedJob.ID()),
		sim.NewFloatField("receiving_job_priority", r.admittedJob.Priority()),
	}
}

// An auctionShrinkReason explains a shrink whose nodes are transferred to receivers, which either all start or all
// grow.
type auctionShrinkReason struct {
	receivers  []*batch.Job
	isForStart bool
}

func (a *auction) buildShrinkReason() sim.Reason {
	if !a.pass.Explainer().IsObserved() {
		return nil
	}
	var receivers []*batch.Job
	for _, jobBidder := range a.startingBidders {
		receivers = append(receivers, jobBidder.state.job)
	}
	if len(receivers) > 0 {
		return auctionShrinkReason{receivers: receivers, isForStart: true}
	}
	for _, jobBidder := range a.modifiedBidders {
		if jobBidder.state.size > jobBidder.allocation.Size() {
			receivers = append(receivers, jobBidder.state.job)
		}
	}
	return auctionShrinkReason{receivers: receivers}
}

func (r auctionShrinkReason) Words(sim.Clock) sim.Words {
	summary := "for " + formatJobIDs(r.receivers)
	if r.isForStart {
		reasonText := "to free nodes " + summary + ": it had the lowest loss per node"
		return sim.Words{Code: CodeShrinkForStart, Summary: summary, Text: reasonText}
	}
	reasonText := summary + ", which " + selectPluralForm(len(r.receivers), "gains", "gain") + " more from the nodes"
	return sim.Words{Code: CodeShrinkForGrowth, Summary: summary, Text: reasonText}
}

func (r auctionShrinkReason) Fields() sim.ReasonFields {
	return buildJobListFields("receiving", r.receivers)
}

// A transferGrowthReason explains growth into the nodes that donors released.
type transferGrowthReason struct{ donors []*batch.Job }

func (a *auction) buildGrowthReason() sim.Reason {
	if !a.pass.Explainer().IsObserved() {
		return nil
	}
	if shrinks := a.listObservedShrinks(); len(shrinks) > 0 {
		return transferGrowthReason{listShrunkJobs(shrinks)}
	}
	return highestGainReason
}

// listObservedShrinks returns the shrinks of this round, or nil if the pass is not observed.
func (a *auction) listObservedShrinks() (shrinks []shrinkAction) {
	if !a.pass.Explainer().IsObserved() {
		return nil
	}
	for _, jobBidder := range a.modifiedBidders {
		if jobBidder.state.size < jobBidder.allocation.Size() {
			shrinks = append(shrinks, shrinkAction{jobBidder.allocation, jobBidder.state.size})
		}
	}
	return shrinks
}

func (r transferGrowthReason) Words(sim.Clock) sim.Words {
	donorIDs := formatJobIDs(r.donors)
	return sim.Words{
		Code:    CodeGrowByTransfer,
		Summary: "from " + donorIDs,
		Text:    "with nodes of " + donorIDs + ", from which it gains more",
	}
}

func (r transferGrowthReason) Fields() sim.ReasonFields {
	return buildJobListFields("shrunk", r.donors)
}

// A startReason explains a start and its size.
type startReason struct {
	job *batch.Job
	// sizeText is the job's size with the machine's unit.
	sizeText  string
	freeCount int
	// overtakenJob is the first waiting job if it precedes job in the queue, and otherwise nil.
	overtakenJob *batch.Job
	shrinks      []shrinkAction
}

// buildStartReason returns the reason for starting job, whose queue position is queueKey, or nil if pass is not
// observed.
func buildStartReason(
	pass *batch.Pass, queue *waitQueue, job *batch.Job, queueKey priorityKey, shrinks []shrinkAction,
) sim.Reason {
	if !pass.Explainer().IsObserved() {
		return nil
	}
	reason := startReason{
		job:       job,
		sizeText:  pass.Explainer().FormatNodeCount(job.Nodes()),
		freeCount: pass.CountFreeNodes(),
		shrinks:   shrinks,
	}
	firstEntry, hasEntry := queue.findFirstEntry(math.MaxInt)
	if len(queue.deferredEntries) > 0 && (!hasEntry || queue.deferredEntries[0].isBefore(firstEntry.priorityKey)) {
		firstEntry, hasEntry = queue.deferredEntries[0], true
	}
	if hasEntry && firstEntry.isBefore(queueKey) {
		reason.overtakenJob = firstEntry.job
	}
	return reason
}

func (r startReason) Words(sim.Clock) sim.Words {
	textPrefix := " on " + r.formatSize() + ": "
	switch {
	case len(r.shrinks) > 0:
		shrinksText := formatList(r.shrinks, func(shrink shrinkAction) string {
			return fmt.Sprintf("%s shrank from %d to %d", shrink.allocation.Job.ID(), shrink.allocation.Size(),
				shrink.newSize)
		})
		summary := formatJobIDs(listShrunkJobs(r.shrinks)) + " shrank"
		return sim.NewVerbWords(CodeStartAfterShrink, summary, "started", textPrefix+shrinksText+" for it")
	case r.overtakenJob != nil:
		summary := "ahead of " + r.overtakenJob.ID()
		return sim.NewVerbWords(CodeOutOfOrder, summary, "started", textPrefix+summary+", which does not fit")
	}
	return sim.NewVerbWords(CodeInOrder, "first in the queue", "started", textPrefix+"first in the queue")
}

func (r startReason) formatSize() string {
	switch size := r.job.Nodes(); {
	case r.job.MinNodes() == r.job.MaxNodes():
		return r.sizeText
	case size == r.job.MinNodes():
		return r.sizeText + ", its min"
	case size == r.job.MaxNodes():
		return r.sizeText + ", its max"
	}
	return r.sizeText + ", of " + format.GroupThousands(r.freeCount) + " free"
}

func (r startReason) Fields() sim.ReasonFields {
	fields := sim.ReasonFields{
		sim.NewIntField("nodes", r.job.Nodes()),
		sim.NewIntField("min_nodes", r.job.MinNodes()),
		sim.NewIntField("max_nodes", r.job.MaxNodes()),
		sim.NewIntField("free_nodes", r.freeCount),
	}
	if len(r.shrinks) > 0 {
		reclaimedCount := 0
		for _, shrink := range r.shrinks {
			reclaimedCount += shrink.allocation.Size() - shrink.newSize
		}
		fields = append(fields, buildJobListFields("shrunk", listShrunkJobs(r.shrinks))...)
		return append(fields, sim.NewIntField("reclaimed_nodes", reclaimedCount))
	}
	if r.overtakenJob != nil {
		fields = append(fields, sim.NewTextField("overtaken_job", r.overtakenJob.ID()))
	}
	return fields
}
