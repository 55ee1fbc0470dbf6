package batch

import (
	"encoding/binary"
	"slices"

	"schedlab/internal/container"
	"schedlab/sim"
)

// minPageBytes is the size at which a page of a finalStateLog is closed.
const minPageBytes = 4000

type jobEnding struct {
	state sim.State
	time  sim.Time
}

// finalStateLog records the final state of each ended job. Few runs query it, so its records are packed in
// pointer-free pages. A record is the state, the end time, the length of the job id as a varint, and the id.
type finalStateLog struct {
	closedPages container.AppendLog[[]byte]
	openPage    []byte
	// endingByID is built by the first query. Clones do not inherit it.
	endingByID map[string]jobEnding
}

func (l *finalStateLog) cloneLog() finalStateLog {
	return finalStateLog{closedPages: l.closedPages.Clone(), openPage: slices.Clone(l.openPage)}
}

func (l *finalStateLog) appendEnding(jobID string, ending jobEnding) {
	page := binary.LittleEndian.AppendUint64(append(l.openPage, byte(ending.state)), uint64(ending.time))
	l.openPage = append(binary.AppendUvarint(page, uint64(len(jobID))), jobID...)
	if len(l.openPage) >= minPageBytes {
		l.closedPages.Append(slices.Clone(l.openPage))
		l.openPage = l.openPage[:0]
	}
	if l.endingByID != nil {
		l.endingByID[jobID] = ending
	}
}

// findState returns the final state of jobID, or sim.Future if that job has not ended.
func (l *finalStateLog) findState(jobID string) sim.State { return l.findEnding(jobID).state }

func (l *finalStateLog) findEnding(jobID string) jobEnding {
	if l.endingByID == nil {
		l.endingByID = map[string]jobEnding{}
		l.indexPage(l.openPage)
		for page := range l.closedPages.Backward() {
			l.indexPage(page)
		}
	}
	return l.endingByID[jobID]
}

func (l *finalStateLog) indexPage(page []byte) {
	for len(page) > 0 {
		finalState := sim.State(page[0])
		const timeLength = 8
		endTime := binary.LittleEndian.Uint64(page[1:])
		idLength, varintLength := binary.Uvarint(page[1+timeLength:])
		page = page[1+timeLength+varintLength:]
		l.endingByID[string(page[:idLength])] = jobEnding{state: finalState, time: sim.Time(endTime)}
		page = page[idLength:]
	}
}
