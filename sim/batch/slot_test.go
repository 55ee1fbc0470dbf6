package batch

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"schedlab/sim"
)

func newIndexedJobs(jobCount int) []*Job {
	jobs := make([]*Job, jobCount)
	for i := range jobs {
		jobs[i] = &Job{spec: sim.Job{Index: i}}
		jobs[i].origin = jobs[i]
	}
	return jobs
}

func assertSlotsEqual(t *testing.T, actual, expected []Slot) {
	t.Helper()
	if !slices.EqualFunc(actual, expected, func(a, b Slot) bool { return a.Job == b.Job && a.At == b.At }) {
		t.Fatalf("slots = %v, expected %v", actual, expected)
	}
}

func TestSlotListMatchesSortedSlice(t *testing.T) {
	random, jobs := rand.New(rand.NewPCG(1, 1)), newIndexedJobs(30)
	var list slotList
	var expected []Slot
	for now := sim.Time(1); now < 300; now++ {
		for range 10 {
			job := jobs[random.IntN(len(jobs))]
			index, isListed := slices.BinarySearchFunc(expected, job,
				func(slot Slot, target *Job) int { return compareArrival(slot.Job, target) })
			if isListed {
				removedSlot, _ := list.removeJob(job)
				assertSlotsEqual(t, []Slot{removedSlot}, expected[index:index+1])
				expected = slices.Delete(expected, index, index+1)
			} else {
				slot := Slot{Job: job, At: now + sim.Time(random.IntN(3)), duration: 1}
				list.insertSlot(slot)
				expected = slices.Insert(expected, index, slot)
			}
		}
		var dueSlots []Slot
		list.removeDueSlots(now, func(slot Slot) { dueSlots = append(dueSlots, slot) })
		assertSlotsEqual(t, dueSlots,
			slices.DeleteFunc(slices.Clone(expected), func(slot Slot) bool { return slot.At != now }))
		expected = slices.DeleteFunc(expected, func(slot Slot) bool { return slot.At == now })
		assertSlotsEqual(t, slices.Collect(list.listSlots()), expected)
	}
}

func TestSlotIndexMatchesSortedSlice(t *testing.T) {
	random, jobs := rand.New(rand.NewPCG(1, 1)), newIndexedJobs(60)
	var log reservationLog
	var expected []Slot
	for range 300 {
		slot := Slot{Job: jobs[random.IntN(len(jobs))], At: sim.Time(random.IntN(20)), duration: 5}
		expected = slices.DeleteFunc(expected, func(otherSlot Slot) bool { return otherSlot.Job == slot.Job })
		if random.IntN(4) == 0 {
			log.appendRemoval(slot.Job)
		} else {
			log.appendSlot(slot)
			expected = append(expected, slot)
		}
		slices.SortFunc(expected,
			func(a, b Slot) int { return cmp.Or(cmp.Compare(a.At, b.At), compareArrival(a.Job, b.Job)) })
		index := log.buildIndex()
		assertSlotsEqual(t, index.listEarliest(7), expected[:min(len(expected), 7)])
		var expectedJob *Job
		if i := slices.IndexFunc(expected, func(otherSlot Slot) bool { return otherSlot.At == slot.At }); i >= 0 {
			expectedJob = expected[i].Job
		}
		if job := index.findFirstEndingAt(slot.computeEnd()); job != expectedJob {
			t.Fatalf("findFirstEndingAt(%d) = %v, expected %v", slot.computeEnd(), job, expectedJob)
		}
	}
}
