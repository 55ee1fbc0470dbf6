package batch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"schedlab/sim"
	"schedlab/sim/batch"
)

// A scriptedClaimPolicy applies one of its actions to the first job every second.
type scriptedClaimPolicy struct {
	job     *batch.Job
	actions []claimAction
}

type claimAction func(batch.Claimer, *batch.Job)

func (p *scriptedClaimPolicy) Clone() sim.Policy { return new(*p) }

func (p *scriptedClaimPolicy) Pass(pass *batch.Pass) error {
	if pass.Events().IsFirstPass() {
		p.job = slices.Collect(pass.Queue())[0]
	}
	if len(p.actions) > 0 {
		p.actions[0](pass.Claimer(), p.job)
		p.actions = p.actions[1:]
		pass.ScheduleWakeup(pass.Now() + sim.Second)
	}
	return nil
}

// claimRange returns the action that claims the half-open node range [firstNode, endNode).
func claimRange(firstNode, endNode int) claimAction {
	return func(claimer batch.Claimer, job *batch.Job) {
		claimer.ClaimNodes(job, sim.NewNodeRange(firstNode, endNode))
	}
}

// startOnClaim starts job, and marks node 3 as borrowed.
func startOnClaim(claimer batch.Claimer, job *batch.Job) {
	claimer.StartOnClaimedNodes(job, sim.NewNodeRange(3, 4), nil)
}

// runClaimActions applies actions to a 3-node job on a 4-node machine, and formats the spans.
func runClaimActions(actions ...claimAction) (string, error) {
	workload := &sim.JobList{Jobs: []sim.Job{{ID: "A", Nodes: 3, Runtime: sim.Second}}}
	machine := batch.New(batch.Config{Nodes: 4}, sim.Setup{Workload: workload})
	var sink recordingSink
	machine.SetSink(&sink)
	err := runMachine(machine, &scriptedClaimPolicy{actions: actions})
	var lines []string
	for _, span := range sink.spans {
		lines = append(lines, fmt.Sprintf("%v-%v %v %v", span.From, span.To, span.Activity, span.Lanes))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; "), err
}

func TestClaimedAndBorrowedNodesHaveSeparateSpans(t *testing.T) {
	const expectedSpans = "0s-1s held 0-3; 2s-4s held 0-1; 3s-4s held 3; 4s-5s running 0-1; 4s-5s stolen 3"
	actualSpans, err := runClaimActions(
		claimRange(0, 4), batch.Claimer.ReleaseClaim, claimRange(0, 2), claimRange(3, 4), startOnClaim)
	if err != nil || actualSpans != expectedSpans {
		t.Errorf("spans = %q, error = %v; expected %q", actualSpans, err, expectedSpans)
	}
}

func TestInvalidClaimStopsRun(t *testing.T) {
	for expectedError, actions := range map[string][]claimAction{
		"at 0:01: job A cannot claim nodes 1-2: not all are idle":          {claimRange(0, 2), claimRange(1, 3)},
		"at 0:00: job A cannot claim nodes 3-4: not all are idle":          {claimRange(3, 5)},
		"at 0:01: job A cannot start: it needs 3 nodes, and has claimed 2": {claimRange(0, 2), startOnClaim},
		"at 0:02: job A cannot claim nodes: it is not in the queue": {
			claimRange(0, 3), startOnClaim, claimRange(3, 4),
		},
	} {
		if _, err := runClaimActions(actions...); err == nil || err.Error() != "policy custom, "+expectedError {
			t.Errorf("error = %v, expected %s", err, expectedError)
		}
	}
}
