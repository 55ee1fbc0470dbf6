package starlark_test

import (
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/sim"
)

// queueAccessBodies are bodies of schedule(s) that print the values that they read.
var queueAccessBodies = map[string]string{
	"loop variable after a skip": `
  job, reserved = None, []
  for job in s.queue:
    if s.fits(job): s.start(job)
    elif len(reserved) < 2 and s.free >= 0:
      s.reserve(job, s.earliest(job))
      reserved.append(job)
  print(job, reserved)`,
	"loop variable in a closure": `
  getters = []
  for job in s.queue:
    if s.fits(job):
      s.start(job)
      getters.append(lambda: job)
  print([get_job() for get_job in getters])`,
	"continue": `
  for job in s.queue:
    if not s.fits(job): continue
    s.start(job)
    print(job)`,
	"statement after the test": `
  count = 0
  for job in s.queue:
    if s.fits(job): s.start(job)
    count += 1
  print(count)`,
	"condition on the job": `
  for job in s.queue:
    if s.fits(job): s.start(job)
    elif job.nodes == 4: print(job)`,
	"reservations ahead": `
  for job in s.queue[-2:]: s.reserve(job, s.earliest(job))
  for job in s.queue:
    if s.fits(job): s.start(job)`,
	"started job ahead": `
  started = [job for job in s.queue[-1:] if s.fits(job)]
  for job in started: s.start(job)
  for job in s.queue:
    if s.fits(job):
      print(job)
      if job not in started: s.start(job)`,
	"nested loops": `
  for job in s.queue:
    if s.fits(job):
      for peer in s.queue:
        if s.fits(peer): print(job, peer)
      s.start(job)`,
	"preemption in the loop": `
  victims = [job for job in s.running if s.now - job.start > 600 and job.id not in s.memory]
  for job in s.queue:
    if s.fits(job):
      s.start(job)
    elif victims:
      s.memory[victims[-1].id] = True
      s.preempt(victims.pop())
      s.wake(s.now + 1)
  print(len(s.queue), s.queue[::-2])`,
	"modified list": `
  if len(s.queue) > 1:
    s.queue[0], s.queue[-1] = s.queue[-1], s.queue[0]
  for job in s.queue:
    if s.fits(job): s.start(job)
  if s.queue: print(s.queue[0], not s.queue, s.queue[1:3])`,
}

func TestQueueOptimizationsPreserveBehavior(t *testing.T) {
	const sharedNodeLoad = `machine = { nodes = 4, cpus = 8 }
generate = [{ count = 60, every = "exp(40)", cpus = "choice(1,2,6,8)", runtime = "exp(10m)" }]`
	burstScenario := strings.Replace(highLoadScenario, "load = 0.95", "load = 4", 1)
	for name, body := range queueAccessBodies {
		for _, scenarioText := range []string{burstScenario, sharedNodeLoad} {
			optimizedSource := "def schedule(s):" + body
			optimizedScenario := mustParseWithScript(t, scenarioText, optimizedSource)
			// The optimizer recognizes only an identifier as the receiver.
			unoptimizedScenario := mustParseWithScript(t, scenarioText,
				strings.ReplaceAll(optimizedSource, "s.queue", "(s).queue"))
			if !slices.Equal(simulateStartTimes(t, optimizedScenario), simulateStartTimes(t, unoptimizedScenario)) {
				t.Errorf("%s: the start times differ from those without the optimizer", name)
			}
			if !slices.Equal(collectNotes(t, optimizedScenario), collectNotes(t, unoptimizedScenario)) {
				t.Errorf("%s: the output differs from that without the optimizer", name)
			}
		}
	}
}

func TestLoopsSkipJobsThatDoNotFit(t *testing.T) {
	// Without the skip, the 3,000 loops over 2,000 jobs would exceed the step limit of one pass.
	scenario := mustParseWithScript(t, `machine = { nodes = 2 }
generate = [{ count = 2000, nodes = 2, runtime = 10 }]`, `def schedule(s):
  for repetition in range(3000):
    for job in s.queue:
      if s.fits(job): s.start(job); break`)
	_, err := scenario.Simulate(t.Context(), 0, &sim.Outcomes{})
	testkit.RequireNoError(t, err)
}
