package backfill_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"

	"schedlab/policies/backfill"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/explain"
	"schedlab/sim/resource"
)

const (
	sharedNodeCount = 3
	sharedJobCount  = 16
)

var sharedCapacity = resource.Vector{CPUs: 4000, Memory: 8, GPUs: 2000}

// A spanRecorder is a sink that also requests decision traces.
type spanRecorder struct {
	sim.Outcomes
	spans []sim.Span
}

func (r *spanRecorder) RecordSpan(span sim.Span) { r.spans = append(r.spans, span) }

func (*spanRecorder) SelectDecision(bool) bool     { return true }
func (*spanRecorder) RecordDecision(sim.Decision)  {}
func (*spanRecorder) RecordPlan(func() []sim.Span) {}

func generateSharedJob(random *rand.Rand, jobIndex int) sim.Job {
	runtime := sim.Time(1+random.IntN(20)) * sim.Second
	job := sim.Job{
		ID: strconv.Itoa(jobIndex), Submit: sim.Time(2*jobIndex) * sim.Second, Priority: float64(random.IntN(3)),
		Nodes: 1 + random.IntN(2), Runtime: runtime, Limit: runtime * sim.Time(random.IntN(3)),
	}
	if random.IntN(5) > 0 {
		taskRequest := resource.Vector{
			CPUs: 1000 * (1 + random.Int64N(3)), Memory: random.Int64N(6), GPUs: []int64{0, 0, 400,
				1000}[random.IntN(4)],
		}
		request := resource.Request{IsShared: true, PerTask: taskRequest}
		if job.Nodes == 1 {
			request.Tasks = int32(random.IntN(4))
		}
		job.Detail = &batch.Detail{Resources: request}
	}
	return job
}

func newSharedMachine(t *testing.T, random *rand.Rand, policy batch.Policy) (*batch.Machine, *spanRecorder) {
	t.Helper()
	config := batch.Config{Nodes: sharedNodeCount, PreemptCost: sim.Second}
	for range sharedNodeCount {
		config.NodeSpecs = append(config.NodeSpecs, resource.NodeSpec{Capacity: sharedCapacity})
	}
	machine, recorder := batch.New(config, sim.Setup{}), &spanRecorder{}
	machine.SetSink(recorder)
	if err := machine.SetPolicy("tested", policy); err != nil {
		t.Fatal(err)
	}
	for jobIndex := range sharedJobCount {
		machine.InjectJob(generateSharedJob(random, jobIndex))
	}
	return machine, recorder
}

// applyRandomCommand preempts a job, adds an advance reservation, or fails and repairs a node.
func applyRandomCommand(machine *batch.Machine, random *rand.Rand) (err error) {
	nodes, now := sim.NewNodeRange(0, 1+random.IntN(2)), machine.Now()
	switch random.IntN(12) {
	case 0, 1, 2:
		err = machine.PreemptJob(strconv.Itoa(random.IntN(sharedJobCount)), batch.PreemptionMode(random.IntN(4)))
	case 3:
		if err = machine.FailNodes(nodes); err == nil {
			err = machine.RepairNodes(nodes)
		}
	case 4:
		startTime := now + sim.Time(random.IntN(30))*sim.Second
		err = machine.AddAdvanceReservation(batch.AdvanceReservation{
			ID: now.String(), From: startTime, Until: startTime + 2*sim.Second, Request: batch.Request{Nodes: 1},
		})
	}
	if _, isRejected := errors.AsType[*sim.CommandRejectedError](err); isRejected {
		return nil
	}
	return err
}

func assertWithinCapacity(t *testing.T, seed uint64, spans []sim.Span) {
	t.Helper()
	for _, checkedSpan := range spans {
		for node := range checkedSpan.Lanes.All() {
			freeAmounts := batch.ConvertAmounts(sharedCapacity)
			for _, span := range spans {
				switch {
				case checkedSpan.From < span.From || checkedSpan.From >= span.To || !span.Lanes.Contains(node):
				case span.Amounts == nil:
					freeAmounts = freeAmounts.Subtract(batch.ConvertAmounts(sharedCapacity))
				default:
					freeAmounts = freeAmounts.Subtract(*span.Amounts)
				}
			}
			if min(freeAmounts[0], freeAmounts[1], freeAmounts[2]) < 0 {
				t.Fatalf("seed %d: node %d is over capacity at %v: %v", seed, node, checkedSpan.From, freeAmounts)
			}
		}
	}
}

func TestSharedNodesStayWithinCapacityAndEveryJobEnds(t *testing.T) {
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 0))
		var policy batch.Policy = &backfill.QueueBackfill{
			Depth: []int{0, 1, 100}[random.IntN(3)], Placement: batch.Strategy(random.IntN(3)),
			IsPreemptive: random.IntN(3) > 0, PreemptionMode: batch.PreemptionMode(random.IntN(4)),
		}
		if seed%4 == 0 {
			policy = &backfill.Conservative{}
		}
		machine, recorder := newSharedMachine(t, random, policy)
		for machine.NextEventTime() != sim.Never {
			if err := errors.Join(machine.Step(), applyRandomCommand(machine, random)); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for _, row := range explain.BuildSnapshot(machine, strconv.Itoa(random.IntN(sharedJobCount))).Waiting {
				if reasonText := row.Reason.Words(machine.Clock); reasonText.Code == "" || reasonText.Code == "error" {
					t.Fatalf("seed %d: job %s has the reason %q", seed, row.Job.ID, reasonText.Text)
				}
			}
		}
		assertWithinCapacity(t, seed, recorder.spans)
		durationsByJob := map[int]map[sim.Time]sim.Time{}
		for _, span := range recorder.spans {
			if span.Job != nil && span.Activity != sim.Suspended {
				if durationsByJob[span.Job.Index] == nil {
					durationsByJob[span.Job.Index] = map[sim.Time]sim.Time{}
				}
				durationsByJob[span.Job.Index][span.From] = span.To - span.From
			}
		}
		for jobIndex, outcome := range recorder.Outcomes {
			var runTime sim.Time
			for _, duration := range durationsByJob[jobIndex] {
				runTime += duration
			}
			if !outcome.State.IsFinal() || outcome.State == sim.Killed || outcome.ComputeRunTime() != runTime {
				t.Fatalf("seed %d: job %d is %s after running for %v; its spans last %v",
					seed, jobIndex, outcome.State, outcome.ComputeRunTime(), runTime)
			}
		}
	}
}

func TestEasyNeverDelaysItsFirstBlockedJobOnSharedNodes(t *testing.T) {
	checkedCount := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		policy := &backfill.QueueBackfill{Depth: 1, Placement: batch.Strategy(seed % 3)}
		machine, recorder := newSharedMachine(t, random, policy)
		var reservations []sim.Reservation
		for machine.NextEventTime() != sim.Never {
			if err := machine.Step(); err != nil {
				t.Fatal(err)
			}
			reservations = append(reservations, machine.ListReservations()...)
		}
		for _, reservation := range reservations {
			if startTime := recorder.Outcomes[reservation.Job.Index].Start; startTime > reservation.At {
				t.Fatalf("seed %d: job %s starts at %v, after its shadow time %v", seed, reservation.Job.ID, startTime,
					reservation.At)
			}
		}
		checkedCount += len(reservations)
	}
	if checkedCount < 1000 {
		t.Fatalf("checked %d reservations, expected at least 1000", checkedCount)
	}
}
