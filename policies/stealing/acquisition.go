package stealing

import (
	"schedlab/sim"
	"schedlab/sim/batch"
)

// An acquisitionID identifies one acquisition of a job. Timers and loops store the id instead of a pointer, so they
// can detect that the acquisition has ended.
type acquisitionID struct {
	job            *batch.Job
	sequenceNumber uint32
}

type acquisitionPhase uint8

const (
	phaseRequesting acquisitionPhase = iota
	phaseSleeping
	phaseReleasing
	phaseParked
	phaseLaunching
)

// An acquisition is the state of a job from its first request for nodes until its start.
type acquisition struct {
	acquisitionID
	phase     acquisitionPhase
	beginTime sim.Time
	// heldCount is the number of nodes in heldNodes.
	heldCount int
	heldNodes *acquiredNodes
	// failureCount counts consecutive failed attempts.
	failureCount        int
	abortCount          int
	pendingReleaseCount int
	// isEligible is maintained by parkingList.updateEligibility.
	isEligible     bool
	currentAttempt attempt
	// previousAttempt is the zero value until the first attempt after the beginning, or after an abort, has finished.
	previousAttempt attempt
	retryTime       sim.Time
	launch          launchInterval
}

// acquiredNodes is an immutable linked list with one element per successful attempt. Clones share it.
type acquiredNodes struct {
	nodes           sim.NodeSet
	previousElement *acquiredNodes
}

// noRecord is the recordIndex of an attempt whose view contained no free nodes.
const noRecord = -1

// An attempt is one request for nodes from one record.
type attempt struct {
	recordIndex int32
	// isFromView is true if recordIndex was selected from a view, which reported viewFreeCount nodes and had the age
	// viewAge.
	isFromView    bool
	viewFreeCount int32
	viewAge       sim.Time
	// acquiredCount is the number of nodes acquired, and remainingCount the number of nodes that remain in the record.
	acquiredCount  int32
	remainingCount int32
	isFinished     bool
}

// isRetrying reports whether an attempt has finished since the beginning or the last abort.
func (a *acquisition) isRetrying() bool { return a.previousAttempt.isFinished }

// An acquisitionTable stores the acquisitions in progress.
type acquisitionTable struct {
	acquisitionByJob   map[*batch.Job]*acquisition
	lastSequenceNumber uint32
}

func (t *acquisitionTable) Clone() acquisitionTable {
	tableCopy := *t
	tableCopy.acquisitionByJob = make(map[*batch.Job]*acquisition, len(t.acquisitionByJob))
	for job, jobAcquisition := range t.acquisitionByJob {
		tableCopy.acquisitionByJob[job] = new(*jobAcquisition)
	}
	return tableCopy
}

func (t *acquisitionTable) addJob(job *batch.Job, now sim.Time) *acquisition {
	t.lastSequenceNumber++
	jobAcquisition := &acquisition{acquisitionID: acquisitionID{job: job, sequenceNumber: t.lastSequenceNumber},
		beginTime: now}
	t.acquisitionByJob[job] = jobAcquisition
	return jobAcquisition
}

// findByID returns the acquisition with id, or nil if it has ended.
func (t *acquisitionTable) findByID(id acquisitionID) *acquisition {
	if jobAcquisition := t.acquisitionByJob[id.job]; jobAcquisition != nil &&
		jobAcquisition.sequenceNumber == id.sequenceNumber {
		return jobAcquisition
	}
	return nil
}
