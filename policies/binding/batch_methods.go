package binding

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/batch"
)

var batchMethods = []method[*batchScheduler]{
	{
		name: "fits", params: []string{"job", "estimate=None", "nodes=None", "on=None"},
		help:   "returns whether it could start now, given the running jobs, the locks and the reservations",
		invoke: (*batchScheduler).invokeFits,
	},
	{
		name: "earliest", params: []string{"job", "estimate=None", "nodes=None", "on=None"},
		help:   "returns the earliest time at which it fits",
		invoke: (*batchScheduler).invokeEarliest,
	},
	{
		name: "start", params: []string{"job", "nodes=None", "on=None"},
		help: "starts it. It may delay a reservation, but it must have free resources, " +
			"and overlap no lock (advance reservation).",
		invoke: (*batchScheduler).invokeStart,
	},
	{
		name: "reserve", params: []string{"job", "at", "estimate=None", "nodes=None", "on=None"},
		help:   "reserves a start time for the rest of this pass. The job must fit then.",
		invoke: (*batchScheduler).invokeReserve,
	},
	{
		name: "resize", params: []string{"job", "n"},
		help:   "changes the node count of a running elastic job",
		invoke: (*batchScheduler).invokeResize,
	},
	{
		name: "preempt", params: []string{"job", `mode="requeue"`},
		help: "stops a running job, and frees its resources for the rest of the pass. " +
			"The other modes are `checkpoint`, `suspend` and `cancel`. It returns the requeued job, or `None`.",
		invoke: (*batchScheduler).invokePreempt,
	},
	{
		name: "explain", params: []string{"job", "text"},
		help:   "sets the policy's own reason for a start, a resize, a preemption or a wait",
		invoke: (*batchScheduler).invokeExplain,
	},
	declareWake(func(s *batchScheduler) (*schedulerBase, sim.Time) { return &s.schedulerBase, s.now }),
	declareRandom(func(s *batchScheduler) *sim.Rand { return &s.state.stream }),
}

// jobArgs contains the arguments that specify a waiting job and a variant of its request. An omitted argument is nil.
type jobArgs struct{ job, estimate, nodeCount, allowedNodes starlark.Value }

// resolveJob returns the waiting job in args, with the size, the nodes and the runtime estimate that args specifies.
func (s *batchScheduler) resolveJob(methodName string, args jobArgs) (*batch.Job, error) {
	waitingValue, isWaiting := args.job.(waitingJob)
	if !isWaiting {
		return nil, newJobArgumentError(methodName, args.job, "s.queue")
	}
	job := waitingValue.job
	if args.nodeCount != nil {
		nodeCount, err := convertToNodeCount(methodName, args.nodeCount)
		if err != nil {
			return nil, err
		}
		job = s.pass.Resizer().SizeJob(job, nodeCount)
	}
	if args.allowedNodes != nil {
		allowedNodes, err := convertToNodeSet(s.pass, args.allowedNodes)
		if err != nil {
			return nil, fmt.Errorf("%s: on: %w", methodName, err)
		}
		job = job.WithAllowedNodes(allowedNodes)
	}
	if args.estimate != nil {
		estimate, err := sandbox.ConvertToTime(args.estimate)
		if err != nil {
			return nil, fmt.Errorf("%s: estimate: %w", methodName, err)
		}
		job = job.WithEstimate(estimate)
	}
	return job, nil
}

// newJobArgumentError reports that arg is not an element of the list named expectedList.
func newJobArgumentError(methodName string, arg starlark.Value, expectedList string) error {
	if job, isJob := arg.(batchJob); isJob {
		return fmt.Errorf("%s: job %s is %s; expected a job of %s",
			methodName, job.getJob().ID(), job.getState(), expectedList)
	}
	return fmt.Errorf("%s: expected a job of %s, not %s", methodName, expectedList, arg.Type())
}

func convertToNodeCount(methodName string, arg starlark.Value) (int, error) {
	number, isNumber := starlark.AsFloat(arg)
	isValid := isNumber && number >= 1 && number <= sim.MaxNodes && number == float64(int(number))
	if !isValid {
		return 0, fmt.Errorf("%s: %s is not a node count: expected a positive integer",
			methodName, sandbox.FormatValue(arg))
	}
	return int(number), nil
}

// convertToNodeSet converts the parameter on, which is a list of node indices.
func convertToNodeSet(pass *batch.Pass, arg starlark.Value) (sim.NodeSet, error) {
	if !pass.Placer().HasNodeState() {
		return nil, errNoNodeState
	}
	nodeIndexes, isList := arg.(starlark.Indexable)
	if !isList || nodeIndexes.Len() == 0 || nodeIndexes.Len() > pass.NodeCount() {
		return nil, fmt.Errorf("expected a list of 1 to %d node indices, not %s",
			pass.NodeCount(), sandbox.FormatValue(arg))
	}
	var ranges []sim.Range
	for i := range nodeIndexes.Len() {
		nodeIndex, err := convertToIndex(nodeIndexes.Index(i), pass.NodeCount())
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, sim.NewNodeRange(nodeIndex, nodeIndex+1)...)
	}
	return sim.MergeRanges(ranges), nil
}

// recordDecision attaches an earlier s.explain of job to its start or resize.
func (s *batchScheduler) recordDecision(job *batch.Job) {
	s.hasDecision = true
	if reason := s.reasonByIndex[job.Index()]; reason != nil && s.pass.Err() == nil {
		s.pass.Explainer().AppendReason(job, reason)
	}
}

func (s *batchScheduler) invokeFits(args []starlark.Value) (starlark.Value, error) {
	job, err := s.resolveJob("fits", jobArgs{args[0], args[1], args[2], args[3]})
	if err != nil {
		return nil, err
	}
	// A job does not conflict with its own reservation.
	if ownSlot := s.reservations.findSlot(job); ownSlot != nil {
		s.pass.Unreserve(*ownSlot)
		defer s.pass.Reserve(*ownSlot)
	}
	doesFit := s.pass.Fits(job)
	if doesFit && job.HasCustomEstimate() {
		s.estimateByIndex[job.Index()] = job.Estimate()
	} else if doesFit {
		delete(s.estimateByIndex, job.Index())
	}
	return starlark.Bool(doesFit), nil
}

func (s *batchScheduler) invokeEarliest(args []starlark.Value) (starlark.Value, error) {
	job, err := s.resolveJob("earliest", jobArgs{args[0], args[1], args[2], args[3]})
	if err != nil {
		return nil, err
	}
	if ownSlot := s.reservations.findSlot(job); ownSlot != nil {
		s.pass.Unreserve(*ownSlot)
		defer s.pass.Reserve(*ownSlot)
	}
	return sandbox.ConvertToSeconds(s.pass.Earliest(job).At), nil
}

func (s *batchScheduler) invokeStart(args []starlark.Value) (starlark.Value, error) {
	job, err := s.resolveJob("start", jobArgs{job: args[0], nodeCount: args[1], allowedNodes: args[2]})
	if err != nil {
		return nil, err
	}
	if estimate, hasEstimate := s.estimateByIndex[job.Index()]; hasEstimate {
		job = job.WithEstimate(estimate)
	}
	s.maxDecidedIndex = max(s.maxDecidedIndex, job.Index())
	s.reservations.removeReservation(s.pass, job)
	s.pass.Start(job)
	s.recordDecision(job)
	return starlark.None, nil
}

func (s *batchScheduler) invokeReserve(args []starlark.Value) (starlark.Value, error) {
	job, err := s.resolveJob("reserve", jobArgs{args[0], args[2], args[3], args[4]})
	if err != nil {
		return nil, err
	}
	startTime, err := sandbox.ConvertToTime(args[1])
	if err != nil {
		return nil, fmt.Errorf("reserve: %w", err)
	}
	return starlark.None, s.reserveJob(job, startTime)
}

// reserveJob replaces the reservation of job with a reservation at startTime. If startTime is sim.Never, it only
// removes the reservation.
func (s *batchScheduler) reserveJob(job *batch.Job, startTime sim.Time) error {
	pass := s.pass
	if !pass.IsWaiting(job) {
		return fmt.Errorf("job %s cannot be reserved: this pass has started it", job.ID())
	}
	if startTime < s.now {
		return fmt.Errorf("job %s cannot be reserved for %s, which is in the past",
			job.ID(), pass.Clock().Format(startTime))
	}
	s.reservations.removeReservation(pass, job)
	if startTime == sim.Never {
		return nil
	}
	slot, doesFit := pass.FindSlotAt(job, startTime)
	if !doesFit {
		return fmt.Errorf("job %s cannot be reserved for %s: it does not fit then, and its earliest start is %s",
			job.ID(), pass.Clock().Format(startTime), pass.Clock().Format(pass.Earliest(job).At))
	}
	s.maxDecidedIndex = max(s.maxDecidedIndex, job.Index())
	s.reservations.addReservation(pass, slot)
	return nil
}

func (s *batchScheduler) invokeResize(args []starlark.Value) (starlark.Value, error) {
	runningValue, isRunning := args[0].(runningJob)
	if !isRunning {
		return nil, newJobArgumentError("resize", args[0], "s.running")
	}
	nodeCount, err := convertToNodeCount("resize", args[1])
	if err != nil {
		return nil, err
	}
	if nodeCount != runningValue.allocation.Size() {
		s.pass.Resizer().Resize(runningValue.allocation, nodeCount, nil)
		s.recordDecision(runningValue.job)
	}
	return starlark.None, nil
}

// invokePreempt returns the victim as a waiting job if it has joined the queue, and otherwise None.
func (s *batchScheduler) invokePreempt(args []starlark.Value) (starlark.Value, error) {
	runningValue, isRunning := args[0].(runningJob)
	if !isRunning {
		return nil, newJobArgumentError("preempt", args[0], "s.running")
	}
	mode := batch.Requeue
	if args[1] != nil {
		modeName, _ := starlark.AsString(args[1])
		modeIndex := slices.Index(batch.PreemptionModeNames, modeName)
		if modeIndex < 0 {
			return nil, fmt.Errorf("preempt: unknown mode %s; expected one of %q",
				sandbox.FormatValue(args[1]), batch.PreemptionModeNames)
		}
		mode = batch.PreemptionMode(modeIndex)
	}
	// Both lists describe the start of the pass, so they are built before the preemption modifies the machine's lists.
	s.queue.readAllJobs()
	s.getOrBuildRunningList()
	s.hasDecision, s.hasPreempted = true, true
	victim := s.pass.Preemptor().Preempt(runningValue.allocation, mode, s.reasonByIndex[runningValue.job.Index()])
	if victim == nil || mode == batch.Suspend {
		return starlark.None, nil
	}
	return waitingJob{victim}, nil
}

func (s *batchScheduler) invokeExplain(args []starlark.Value) (starlark.Value, error) {
	job, isJob := args[0].(batchJob)
	if !isJob {
		return nil, newJobArgumentError("explain", args[0], "s.queue or s.running")
	}
	reason, err := convertToReason(args[1])
	if explainer := s.pass.Explainer(); err == nil && explainer.IsObserved() {
		s.reasonByIndex[job.getJob().Index()] = reason
		explainer.AppendReason(job.getJob(), reason)
	}
	return starlark.None, err
}
