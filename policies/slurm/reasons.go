package slurm

import (
	"cmp"
	"fmt"

	"schedlab/internal/hostlist"
	"schedlab/policies/slurm/internal/limits"
	"schedlab/sim"
	"schedlab/sim/batch/reason"
	"schedlab/sim/batch/site"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// The reason codes of this policy.
const (
	CodeScanDepth    sim.ReasonCode = "scan-depth"
	CodeUsageLimit   sim.ReasonCode = "usage-limit"
	CodePartition    sim.ReasonCode = "partition"
	CodeRequeueDelay sim.ReasonCode = "requeue-delay"
)

// A slurmReason is a pending reason as squeue prints it.
type slurmReason string

const (
	reasonResources          slurmReason = "Resources"
	reasonPriority           slurmReason = "Priority"
	reasonNodesUnavailable   slurmReason = "ReqNodeNotAvail"
	reasonPartitionDown      slurmReason = "PartitionDown"
	reasonPartitionNodeLimit slurmReason = "PartitionNodeLimit"
	reasonPartitionTimeLimit slurmReason = "PartitionTimeLimit"
)

// A namedReason is a reason with its Slurm name, which may be empty.
type namedReason struct {
	cause sim.Reason
	name  slurmReason
}

func (r namedReason) Words(clock sim.Clock) sim.Words {
	reasonWords := r.cause.Words(clock)
	reasonWords.SlurmName = string(r.name)
	if r.name != "" {
		reasonWords.Summary += " (" + reasonWords.SlurmName + ")"
		reasonWords.Text += " (Slurm's reason: " + reasonWords.SlurmName + ")"
	}
	return reasonWords
}

func (r namedReason) Fields() sim.ReasonFields { return sim.GetReasonFields(r.cause) }

// formatNodes returns the host list of nodes.
func (c *cluster) formatNodes(nodes sim.NodeSet) string {
	const maxNamedNodes = 1000
	if nodes.Len() > maxNamedNodes {
		return format.FormatCount(nodes.Len(), "node")
	}
	var nodeNames []string
	for nodeIndex := range nodes.All() {
		nodeNames = append(nodeNames, c.config.NodeName(nodeIndex))
	}
	return hostlist.Compress(nodeNames)
}

// A nextPassReason explains a job that the next timed run of a scheduler would start.
type nextPassReason struct {
	optionName         string
	passTime, interval sim.Time
}

func (r nextPassReason) Words(clock sim.Clock) sim.Words {
	passTime, actionText := clock.Format(r.passTime), "backfills"
	if r.optionName != "bf_interval" {
		actionText = "tests the whole queue"
	}
	return sim.Words{
		Code: reason.CodeNextPass, Summary: "next pass " + passTime,
		Text: fmt.Sprintf("it fits now, but slurm %s only every %v (%s), and the next pass is at %s",
			actionText, r.interval, r.optionName, passTime),
	}
}

func (r nextPassReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("next_pass", r.passTime), sim.NewTimeField(r.optionName, r.interval)}
}

// A scanDepthReason explains a job that fits, but that the backfill cycle does not test because of optionName.
type scanDepthReason struct {
	optionName               string
	optionValue, queueLength int
}

func (r scanDepthReason) Words(sim.Clock) sim.Words {
	valueText := format.GroupThousands(r.optionValue)
	reasonWords := sim.Words{
		Code: CodeScanDepth, Summary: "past the first " + valueText,
		Text: fmt.Sprintf("there are nodes for it, but backfilling tests only the first %s of the %s waiting jobs (%s)",
			valueText, format.GroupThousands(r.queueLength), r.optionName),
	}
	if r.optionName != "bf_max_job_test" {
		reasonWords.Summary = "past " + r.optionName
		reasonWords.Text = fmt.Sprintf("there are nodes for it, but backfilling reaches %s=%s before it",
			r.optionName, valueText)
	}
	return reasonWords
}

func (r scanDepthReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewIntField(r.optionName, r.optionValue),
		sim.NewIntField("queue_length", r.queueLength)}
}

// A beyondWindowReason explains why a job has no reservation. It extends another reason, so it has no code.
type beyondWindowReason struct{ earliestStart, window sim.Time }

func (r beyondWindowReason) Words(clock sim.Clock) sim.Words {
	return sim.Words{Text: fmt.Sprintf(
		"it has no reservation: its earliest start, %s, is beyond the window of %v (bf_window)",
		clock.Format(r.earliestStart), r.window)}
}

func (r beyondWindowReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("earliest_start", r.earliestStart),
		sim.NewTimeField("bf_window", r.window)}
}

// A conflictReason explains a job that fits on free resources, on nodes that are reserved for reservedJob.
type conflictReason struct {
	reservedJob plannedJob
	nodeNames   string
	endTime     sim.Time
}

func (r conflictReason) Words(clock sim.Clock) sim.Words {
	reservedJobID, startText := r.reservedJob.record.job.ID(), clock.Format(r.reservedJob.reservationStart)
	if r.reservedJob.reservationStart != r.reservedJob.startTime {
		startText = fmt.Sprintf("%s (%s, rounded down to bf_resolution)",
			clock.Format(max(r.reservedJob.reservationStart, 0)),
			clock.Format(r.reservedJob.startTime))
	}
	return sim.Words{
		Code: reason.CodeWouldDelay, Summary: "would delay " + reservedJobID,
		Text: fmt.Sprintf("it fits now, but its limit runs to %s, and %s's reservation holds all of %s from %s",
			clock.Format(r.endTime), reservedJobID, r.nodeNames, startText),
	}
}

func (r conflictReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewTextField("reserved_job", r.reservedJob.record.job.ID()),
		sim.NewTextField("reserved_nodes", r.nodeNames),
		sim.NewTimeField("reserved_from", r.reservedJob.reservationStart), sim.NewTimeField("planned_end", r.endTime),
	}
}

// A blockedReason explains a job in partition that fits, but whose nodes the main pass excludes because of blocker.
type blockedReason struct {
	blocker   *jobRecord
	partition *partition
}

func (r blockedReason) Words(sim.Clock) sim.Words {
	blockerID := r.blocker.job.ID()
	reasonText := "it fits now, but the main scheduler starts no job behind " + blockerID + ", which does not fit"
	if r.blocker.partition != r.partition {
		reasonText = fmt.Sprintf(
			"it fits now, but the main scheduler keeps the nodes of partition %s for %s, which does not fit",
			r.blocker.partition.Name, blockerID)
	}
	return sim.Words{Code: reason.CodeBehind, Summary: "behind " + blockerID, Text: reasonText}
}

func (r blockedReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("blocking_job", r.blocker.job.ID())}
}

// A shortageReason explains a job that Slurm cannot place on the free resources.
type shortageReason struct{ nodeCount, cpuCount, gpuCount, idleCount int }

func newShortageReason(passScheduler *scheduler, record *jobRecord) shortageReason {
	return shortageReason{record.MinNodes, record.CountCPUs(), record.CountGPUs(),
		passScheduler.probeNodes.CountCommon(passScheduler.freeState.IdleNodes)}
}

func (r shortageReason) Words(sim.Clock) sim.Words {
	requestText := format.FormatCount(r.cpuCount, "CPU")
	if r.gpuCount > 0 {
		requestText += " and " + format.FormatCount(r.gpuCount, "GPU")
	}
	return sim.Words{
		Code: reason.CodeNodes, Summary: "needs " + requestText,
		Text: fmt.Sprintf("it needs %s on at least %s, which its nodes cannot offer; %d of them %s idle",
			requestText, format.FormatCount(r.nodeCount, "node"), r.idleCount, format.PluralizeVerb(r.idleCount)),
	}
}

func (r shortageReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{
		sim.NewIntField("required_nodes", r.nodeCount), sim.NewIntField("required_cpus", r.cpuCount),
		sim.NewIntField("required_gpus", r.gpuCount), sim.NewIntField("idle_nodes", r.idleCount),
	}
}

// A partitionReason explains a job that its partition never admits.
type partitionReason struct{ record *jobRecord }

func (r partitionReason) Words(sim.Clock) sim.Words {
	record, jobPartition := r.record, r.record.partition
	reasonText := "partition " + jobPartition.Name + " is down"
	switch record.partitionBlock {
	case reasonPartitionTimeLimit:
		reasonText = fmt.Sprintf("its limit of %v exceeds MaxTime=%v of partition %s", record.timeLimit,
			jobPartition.MaxTime,
			jobPartition.Name)
	case reasonPartitionNodeLimit:
		reasonText = fmt.Sprintf("it needs %s, and partition %s allows it %d to %d",
			format.FormatCount(record.MinNodes, "node"),
			jobPartition.Name, max(jobPartition.MinNodes, 1),
			min(cmp.Or(jobPartition.MaxNodes, sim.MaxNodes), record.allowedCount))
	default:
	}
	return sim.Words{Code: CodePartition, Summary: "partition " + jobPartition.Name, Text: reasonText +
		", so it waits indefinitely"}
}

func (r partitionReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("partition", r.record.partition.Name)}
}

// A requeueDelayReason explains a victim that may not start before eligibleTime.
type requeueDelayReason struct{ eligibleTime sim.Time }

func (r requeueDelayReason) Words(clock sim.Clock) sim.Words {
	timeText := clock.Format(r.eligibleTime)
	return sim.Words{
		Code: CodeRequeueDelay, Summary: "requeued until " + timeText,
		Text: "it was preempted and requeued, and is not eligible until " + timeText + " (requeue_delay)",
	}
}

func (r requeueDelayReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTimeField("eligible_at", r.eligibleTime)}
}

// A limitReason explains a job that would exceed a limit of owner, such as "account physics".
type limitReason struct {
	limits.Violation
	owner string
}

func newLimitReason(violation limits.Violation, declaredSite *site.Site, associations []site.Association) limitReason {
	if violation.IsQOS {
		return limitReason{violation, "QOS " + declaredSite.QOS[violation.Owner].Name}
	}
	association := &associations[violation.Owner]
	owner := "account " + association.Account
	if association.User != "" {
		owner = "user " + association.User + " in " + owner
	}
	return limitReason{violation, owner}
}

func (r limitReason) formatAmount(amount int64) string {
	switch r.Measure {
	case limits.Wall:
		return sim.Time(amount).String()
	case limits.Measure(site.TRESMemory):
		return resource.Memory.FormatAmount(amount)
	default:
		nouns := [...]string{site.TRESCPU: "CPU", site.TRESNode: "node", site.TRESGPU: "GPU",
			limits.Jobs: "running job"}
		return format.FormatCount(int(amount), nouns[r.Measure])
	}
}

func (r limitReason) Words(sim.Clock) sim.Words {
	reasonText := fmt.Sprintf("%s of %s allows %s", r.FormatKey(), r.owner, r.formatAmount(r.Max))
	subjectText := cmp.Or(r.Member, "it")
	switch {
	case r.Requested > r.Max:
		reasonText += ", and the job needs " + r.formatAmount(r.Requested) + ", so it waits indefinitely"
	case r.Measure == limits.Jobs:
		reasonText += fmt.Sprintf(", and %s has %d", subjectText, r.Used)
	default:
		reasonText += fmt.Sprintf("; %s uses %s, and the job needs %s more",
			subjectText, r.formatAmount(r.Used), r.formatAmount(r.Requested))
	}
	return sim.Words{Code: CodeUsageLimit, Summary: "limit of " + r.owner, Text: reasonText}
}

func (r limitReason) Fields() sim.ReasonFields {
	scale := 1.0
	if r.Measure == limits.Wall {
		scale = float64(sim.Second)
	}
	return sim.ReasonFields{
		sim.NewTextField("limit", r.FormatKey()), sim.NewTextField("owner", r.owner),
		sim.NewFloatField("max", float64(r.Max)/scale), sim.NewFloatField("used", float64(r.Used)),
		sim.NewFloatField("requested", float64(r.Requested)/scale),
	}
}

// A preemptedReason is the cause of the preemption of victim.
type preemptedReason struct {
	preemptor, victim *jobRecord
	rule              site.PreemptType
}

func (r preemptedReason) Words(sim.Clock) sim.Words {
	summary := "for " + r.preemptor.job.ID()
	return sim.Words{Summary: summary, Text: summary + ", " + formatPreemptRule(r.rule, r.preemptor, r.victim)}
}

func (r preemptedReason) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("preemptor", r.preemptor.job.ID())}
}

var graceTimeEnded = sim.Words{Summary: "after its GraceTime", Text: "after its GraceTime"}
