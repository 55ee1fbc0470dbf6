package binding

import (
	"errors"
	"iter"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/sim"
	"schedlab/sim/batch"
)

var errNoNodeState = errors.New("this machine does not track its nodes: write s.node_list or on= literally in the " +
	"policy's file, and use a machine with at most 1,000,000 nodes")

var batchSchedulerType = newObjectType("s", []attribute[*batchScheduler]{
	{
		name: "now", valueType: "seconds", volatility: Live, help: "the simulation time",
		getValue: func(s *batchScheduler) starlark.Value { return sandbox.ConvertToSeconds(s.now) },
	},
	{
		name: "nodes", valueType: "int", volatility: Live, help: "the node count of the machine",
		getValue: func(s *batchScheduler) starlark.Value { return starlark.MakeInt(s.pass.NodeCount()) },
	},
	{
		name: "free", valueType: "int", volatility: Live, help: "the idle nodes, after this pass's decisions so far",
		getValue: func(s *batchScheduler) starlark.Value { return starlark.MakeInt(s.pass.CountFreeNodes()) },
	},
	{
		name: "queue", valueType: "list of jobs", volatility: OnDemand,
		help: "the waiting jobs at the start of the pass, in order of arrival. " +
			"It omits those that are held or wait for a dependency.",
		getValue: func(s *batchScheduler) starlark.Value { return s.queue.getOrBuildList() },
	},
	{
		name: "running", valueType: "list of jobs", volatility: OnDemand,
		help:     "the running jobs at the start of the pass, in order of arrival",
		getValue: func(s *batchScheduler) starlark.Value { return s.getOrBuildRunningList() },
	},
	{
		name: "finished", valueType: "list of jobs", volatility: OnDemand,
		help:     "the jobs that have ended since the last pass",
		getValue: (*batchScheduler).getOrBuildFinishedList,
	},
	{
		name: "node_list", valueType: "list of nodes", volatility: OnDemand, help: "the nodes, by index",
		getValue: (*batchScheduler).getOrBuildNodeList, unavailableErr: errNoNodeState,
	},
	declareMemory[*batchScheduler](),
}, batchMethods...)

// A batchScheduler is the value of s on the batch machine.
type batchScheduler struct {
	schedulerBase
	batchPassState
	// scheduleArgs contains the scheduler itself.
	scheduleArgs starlark.Tuple
	queue        queueView
	reservations reservationTable
	// The maps are keyed by Job.Index. estimateByIndex stores the estimate of the last successful s.fits.
	estimateByIndex map[int]sim.Time
	reasonByIndex   map[int]sim.Reason
}

// batchPassState is the part of a batchScheduler that each pass replaces.
type batchPassState struct {
	pass        *batch.Pass
	now         sim.Time
	queueReader batch.QueueReader
	// The lists are built on first access.
	runningList, finishedList, nodeList *starlark.List
	// maxDecidedIndex is the greatest Job.Index that the pass has started or reserved, or -1.
	maxDecidedIndex int
	// hasDecision is set once the script has started, resized or preempted a job.
	hasDecision, hasPreempted bool
}

func newBatchScheduler(function Function) *batchScheduler {
	scheduler := &batchScheduler{estimateByIndex: map[int]sim.Time{}, reasonByIndex: map[int]sim.Reason{}}
	methods := batchSchedulerType.bindMethods(scheduler, func() error {
		scheduler.pass.FlushTrace()
		return scheduler.pass.Err()
	})
	scheduler.initializeBase(function, methods, func(content sim.Words) {
		if explainer := scheduler.pass.Explainer(); explainer.IsObserved() {
			explainer.LogNote(nil, content)
		}
	})
	scheduler.scheduleArgs = starlark.Tuple{scheduler}
	scheduler.queue = newQueueView(func() starlark.Value { return waitingJob{scheduler.queueReader.ReadNext()} })
	return scheduler
}

func (s *batchScheduler) Attr(name string) (starlark.Value, error) {
	if builtin := s.findMethod(name); builtin != nil {
		return builtin, nil
	}
	return batchSchedulerType.getAttribute(s, name)
}

func (s *batchScheduler) AttrNames() []string           { return batchSchedulerType.listNames(s) }
func (s *batchScheduler) ViewQueue() starlark.Indexable { return s.queue.getSequence() }

func (s *batchScheduler) VisitAttributes(volatility Volatility, visitAttribute func(string, starlark.Value)) {
	batchSchedulerType.visitAttributes(s, volatility, visitAttribute)
}

// attachPass resets s for pass. state is the script's state in the run of pass.
func (s *batchScheduler) attachPass(state *runState, pass *batch.Pass) {
	s.batchPassState = batchPassState{
		pass: pass, now: pass.Now(), queueReader: pass.NewQueueReader(), maxDecidedIndex: -1,
	}
	s.queue.resetView(pass.QueueLength())
	s.reservations.clearReservations()
	clear(s.estimateByIndex)
	clear(s.reasonByIndex)
	s.beginPass(state)
}

func (s *batchScheduler) callSchedule() error {
	_, err := s.function.Call(s.scheduleArgs)
	// A backfill window implies that a new job would start, but a script without reservations may stop at the head.
	if explainer := s.pass.Explainer(); explainer.IsDryRun() && !s.reservations.hasReservations() {
		if scan := s.pass.NewScan(); scan.Next() != nil {
			explainer.DisableWindows()
		}
	}
	return err
}

// backfillByRank runs EASY backfilling in the order of the script's rank function, which may differ in each pass.
func (s *batchScheduler) backfillByRank() error {
	compareArrivals := func(a, b waitingJob) int { return a.job.Index() - b.job.Index() }
	rankedJobs, err := sortByRank(s.function, s.now, "queue", s.queue.readAllJobs(), compareArrivals)
	if err != nil {
		return err
	}
	jobs := make([]*batch.Job, len(rankedJobs))
	for i, rankedEntry := range rankedJobs {
		jobs[i] = rankedEntry.job.job
	}
	s.pass.Explainer().SetQueueOrder(jobs)
	hasReservation := false
	for _, job := range jobs {
		if s.pass.Fits(job) {
			s.pass.Start(job)
		} else if !hasReservation {
			hasReservation = true
			s.pass.Reserve(s.pass.Earliest(job))
		}
	}
	return nil
}

func (s *batchScheduler) getOrBuildRunningList() *starlark.List {
	if s.runningList == nil {
		s.runningList = starlark.NewList(s.convertAllocations(s.pass.Allocations()))
	}
	return s.runningList
}

// convertAllocations returns the running jobs of unsortedAllocations, in order of arrival.
func (s *batchScheduler) convertAllocations(unsortedAllocations iter.Seq[*batch.Allocation]) []starlark.Value {
	allocations := slices.SortedFunc(unsortedAllocations, func(a, b *batch.Allocation) int {
		return a.Job.Index() - b.Job.Index()
	})
	jobs := make([]starlark.Value, len(allocations))
	for i, allocation := range allocations {
		jobs[i] = runningJob{waitingJob{allocation.Job}, allocation, &s.now}
	}
	return jobs
}

func (s *batchScheduler) getOrBuildFinishedList() starlark.Value {
	if s.finishedList != nil {
		return s.finishedList
	}
	var jobs []starlark.Value
	for _, departure := range s.pass.Events().Departures() {
		if allocation := departure.Allocation; allocation != nil && departure.State.IsFinal() {
			jobs = append(jobs, finishedJob{waitingJob{allocation.Job}, allocation, s.now, departure.State})
		}
	}
	s.finishedList = starlark.NewList(jobs)
	return s.finishedList
}

// getOrBuildNodeList returns nil if the machine does not track its nodes.
func (s *batchScheduler) getOrBuildNodeList() starlark.Value {
	if !s.pass.Placer().HasNodeState() {
		return nil
	}
	if s.nodeList == nil {
		nodes := make([]starlark.Value, s.pass.NodeCount())
		for i := range nodes {
			nodes[i] = nodeValue{passNode{s, i}}
		}
		s.nodeList = starlark.NewList(nodes)
	}
	return s.nodeList
}
