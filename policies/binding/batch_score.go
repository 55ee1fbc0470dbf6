package binding

import (
	"cmp"
	"math"
	"strconv"
	"sync"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/policies/placement"
	"schedlab/policies/placement/framework"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A scorePolicy is kube's scheduling cycle with a script's score_node as its only scorer.
type scorePolicy struct {
	*framework.Scheduler
	scorer *scriptScorer
}

func newScorePolicy(pool *instancePool[*batchScheduler]) sim.Policy {
	scorer := &scriptScorer{pool: pool, state: &runState{}}
	return &scorePolicy{Scheduler: framework.New(framework.NewConfig(scorer)), scorer: scorer}
}

// Clone implements sim.Policy.
func (p *scorePolicy) Clone() sim.Policy {
	return &scorePolicy{Scheduler: p.Scheduler.Clone().(*framework.Scheduler), scorer: p.scorer}
}

// Pass implements batch.Policy.
func (p *scorePolicy) Pass(pass *batch.Pass) error {
	scorer := p.scorer
	scorer.passMutex.Lock()
	defer scorer.passMutex.Unlock()
	scheduler, err := scorer.pool.acquireInstance(pass.Sink())
	if err != nil {
		return err
	}
	defer scorer.pool.releaseInstance(scheduler)
	scheduler.attachPass(scorer.state, pass)
	scorer.scheduler, scorer.firstErr = scheduler, nil
	err = p.Scheduler.Pass(pass)
	scorer.scheduler = nil
	return cmp.Or(scorer.firstErr, err)
}

// A scriptScorer is a placement.Scorer. All clones of a scorePolicy share it, so passMutex serializes their passes.
type scriptScorer struct {
	pool *instancePool[*batchScheduler]
	// state is never modified, because score_node has no parameter s.
	state *runState

	passMutex sync.Mutex
	// scheduler is the instance of the pass in progress.
	scheduler *batchScheduler
	// firstErr is the first error of that pass, because Score cannot return an error.
	firstErr error
}

func (*scriptScorer) Name() string { return scoreSignature.Name }

func (s *scriptScorer) Score(pod *placement.Pod, node *placement.Node) (score float64) {
	if s.firstErr == nil {
		s.scheduler.pass.FlushTrace()
		s.scheduler.function.BeginPass(s.scheduler.handlePrint)
		score, s.firstErr = computeScore(s.scheduler.function, pod, node)
	}
	return score
}

func computeScore(function Function, pod *placement.Pod, node *placement.Node) (float64, error) {
	returnValue, err := function.Call(starlark.Tuple{waitingJob{pod.Job}, nodeValue{scoredNode{node}}})
	if err != nil {
		return 0, err
	}
	score, isNumber := starlark.AsFloat(returnValue)
	if !isNumber || math.IsNaN(score) || math.IsInf(score, 0) {
		return 0, sandbox.NewErrorAt(function.Position(), "score_node returns %s for job %s; expected a finite number",
			sandbox.FormatValue(returnValue), pod.Job.ID())
	}
	return score, nil
}

// A scoredNode is the nodeSource of the parameter node of score_node.
type scoredNode struct{ node *placement.Node }

func (n scoredNode) getIndex() int                   { return n.node.Index }
func (n scoredNode) getName() string                 { return cmp.Or(n.node.Name, "n"+strconv.Itoa(n.node.Index)) }
func (n scoredNode) getCapacity() resource.Vector    { return n.node.Capacity }
func (n scoredNode) getFreeAmounts() resource.Vector { return n.node.Free }

func (n scoredNode) listJobs() (jobs []starlark.Value) {
	for i, task := range n.node.Tasks {
		if i == 0 || task.JobIndex != n.node.Tasks[i-1].JobIndex {
			jobs = append(jobs, boundJob{waitingJob{task.Job}, task.Start})
		}
	}
	return jobs
}
