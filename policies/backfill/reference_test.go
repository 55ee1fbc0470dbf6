package backfill_test

import (
	"slices"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// referenceConservative implements conservative backfilling as documented, without caching or fast paths.
type referenceConservative struct{ reservations []batch.Slot }

func (c *referenceConservative) Clone() sim.Policy {
	return &referenceConservative{slices.Clone(c.reservations)}
}

func (c *referenceConservative) Pass(pass *batch.Pass) error {
	for _, reservation := range c.reservations {
		pass.Reserve(reservation)
	}
	for i := 0; i < len(c.reservations) && pass.Events().HasReleasedCapacity(); i++ {
		pass.Unreserve(c.reservations[i])
		c.reservations[i] = pass.Earliest(c.reservations[i].Job)
		pass.Reserve(c.reservations[i])
	}
	for _, job := range pass.Events().ArrivedJobs() {
		c.reservations = append(c.reservations, pass.Earliest(job))
		pass.Reserve(c.reservations[len(c.reservations)-1])
	}
	c.reservations = slices.DeleteFunc(c.reservations, func(reservation batch.Slot) bool {
		if reservation.At == pass.Now() {
			pass.StartReserved(reservation)
		} else {
			pass.ScheduleWakeup(reservation.At)
		}
		return reservation.At == pass.Now()
	})
	return nil
}

// referencePDC reserves for every job that does not fit, even if the reservation cannot affect any start.
type referencePDC struct{}

func (referencePDC) Clone() sim.Policy { return referencePDC{} }

func (referencePDC) Pass(pass *batch.Pass) error {
	for job := range pass.Queue() {
		if slot := pass.Earliest(job); slot.At == pass.Now() {
			pass.Start(job)
		} else {
			pass.Reserve(slot)
		}
	}
	return nil
}

// referenceEASY tests each job, instead of searching the queue for one that fits.
type referenceEASY struct{}

func (referenceEASY) Clone() sim.Policy { return referenceEASY{} }

func (referenceEASY) Pass(pass *batch.Pass) error {
	hasReservation := false
	for job := range pass.Queue() {
		if pass.Fits(job) {
			pass.Start(job)
		} else if !hasReservation {
			pass.Reserve(pass.Earliest(job))
			hasReservation = true
		}
	}
	return nil
}

func TestOptimizedPoliciesMatchReferenceOnDeepQueue(t *testing.T) {
	const workload = `
generate = [
  { count = 400, load = 2, nodes = "choice(1,1,1,2,4)", runtime = "exp(1h)", limit = "choice(2h,10h)" },
  { count = 150, load = 2, nodes = "choice(3,8,20,64)", runtime = "exp(20m)", overestimate = "uniform(1,4)" },
]`
	referenceByPolicy := map[string]sim.Policy{
		"conservative": &referenceConservative{}, "pdc": referencePDC{}, "easy": referenceEASY{},
	}
	const typedMachine = `machine.type=[{name="T",nodes=50},{name="W",nodes=14}]`
	const typedWorkload = `
generate = [
  { count = 150, load = 1, nodes = "3W", runtime = "exp(1h)", overestimate = 2 },
  { count = 30, load = 0.3, nodes = "4T1W2", runtime = "exp(1h)", overestimate = 2 },
  { count = 30, load = 0.3, nodes = "uniform(1,40)", runtime = "exp(10m)", overestimate = 2 },
]`
	scenarioTexts := []string{`machine.nodes=64` + workload, typedMachine + workload, typedMachine + typedWorkload}
	for policy, referencePolicy := range referenceByPolicy {
		for _, scenarioText := range scenarioTexts {
			assertMatchesReference(t, scenarioText, policy, referencePolicy)
		}
	}
}

func TestEASYMatchesReferenceOnDeepQueueOfSharedNodes(t *testing.T) {
	const scenarioText = `
machine.type = [
  { name = "T", nodes = 6, cpus = 8, gpus = 2, gpu_model = "a" },
  { name = "W", nodes = 2, cpus = 8, gpus = 2, gpu_model = "b" },
]
generate = [
  { count = 90, load = 2, gpus = "choice(0.5,1,2)", gpu_model = "b", runtime = "exp(1h)", overestimate = 2 },
  { count = 70, load = 2, nodes = "2W", runtime = "exp(1h)", overestimate = 2 },
  { count = 70, load = 2, tasks = "uniform(1,20)", cpus = "choice(1,3)", runtime = "exp(1h)", overestimate = 2 },
  { count = 70, load = 2, nodes = "2T1W", tasks = 5, cpus = 2, runtime = "exp(1h)", overestimate = 2 },
  { count = 70, load = 2, nodes = "uniform(1,5)", runtime = "exp(1h)", overestimate = 2 },
]`
	assertMatchesReference(t, scenarioText, "easy", referenceEASY{})
}

// assertMatchesReference checks that policy and referencePolicy start each job of scenarioText at the same time.
func assertMatchesReference(t *testing.T, scenarioText, policy string, referencePolicy sim.Policy) {
	t.Helper()
	scenario := testkit.ParseScenario(t, scenarioText, "policy="+policy)
	actualOutcomes := simulateOutcomes(t, scenario)
	var expectedOutcomes sim.Outcomes
	run, err := scenario.StartRun(&expectedOutcomes)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, run.Machine.SetPolicy("reference", referencePolicy.Clone()))
	testkit.RequireNoError(t, run.RunUntil(t.Context(), sim.Never))
	for i, expected := range expectedOutcomes {
		if actualOutcomes[i].Start != expected.Start {
			t.Fatalf("%s: job %s starts at %v, expected %v, in\n%s",
				policy, expected.Job.ID, actualOutcomes[i].Start, expected.Start, scenarioText)
		}
	}
}
