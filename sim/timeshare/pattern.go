package timeshare

import (
	"math/bits"
	"slices"
)

// A Pattern is the communication topology of a job: which ranks exchange messages at the end of each round.
type Pattern uint8

// Communication patterns.
const (
	NoCommunication Pattern = iota
	Ring                    // send to both adjacent ranks, then receive from both
	AllToAll                // send to every other rank, then receive from each
	Tree                    // gather to rank 0 over a binary tree, then scatter
	Butterfly               // for each bit of the rank, exchange with the rank that differs in that bit
)

// PatternNames lists the names of the patterns, indexed by Pattern.
var PatternNames = []string{"none", "ring", "all", "tree", "butterfly"}

func (p Pattern) String() string { return PatternNames[p] }

// CountSteps returns the maximum number of sends and receives per process and round, in a job of rankCount processes.
func (p Pattern) CountSteps(rankCount int) int { return 2 * p.countChannels(rankCount) }

// countChannels returns the maximum number of senders per process, in a job of rankCount processes.
func (p Pattern) countChannels(rankCount int) int {
	switch p {
	case Ring:
		return 2
	case AllToAll:
		return rankCount
	case Tree:
		return 3
	case Butterfly:
		return bits.Len(uint(rankCount - 1))
	default:
		return 0
	}
}

// resolveStep returns the send or receive at stepIndex in a round of rank. isValid is false if peerRank equals rank or
// is out of range.
func (p Pattern) resolveStep(rankCount, rank, stepIndex int) (peerRank int, isSend, isValid bool) {
	switch p {
	case Ring:
		peerRank = (rank + rankCount - 1 + stepIndex%2*2) % rankCount
		isSend = stepIndex < 2
	case AllToAll:
		peerRank = stepIndex
		isSend = stepIndex < rankCount
		if !isSend {
			peerRank -= rankCount
		}
	case Tree:
		leftChild, parent := 2*rank+1, (rank-1)/2
		peerRank = [...]int{leftChild, leftChild + 1, parent, parent, leftChild, leftChild + 1}[stepIndex]
		isSend = stepIndex == 2 || stepIndex > 3
	default:
		peerRank = rank ^ 1<<(stepIndex/2)
		isSend = stepIndex%2 == 0
	}
	return peerRank, isSend, peerRank != rank && peerRank < rankCount
}

// ListPeers returns the ranks that rank receives from, in a job of rankCount processes. It sends to the same ranks.
func (p Pattern) ListPeers(rankCount, rank int) []int {
	var peerRanks []int
	for stepIndex := range p.CountSteps(rankCount) {
		if peerRank, isSend, isValid := p.resolveStep(rankCount, rank, stepIndex); isValid && !isSend {
			peerRanks = append(peerRanks, peerRank)
		}
	}
	return slices.Compact(peerRanks) // In a ring of 2, both adjacent ranks are the same.
}

// findChannel returns the index, in the mailbox of rank, of the counter for messages from senderRank.
func (p Pattern) findChannel(rankCount, rank, senderRank int) int {
	switch p {
	case Ring:
		if senderRank == (rank+1)%rankCount {
			return 1
		}
		return 0
	case AllToAll:
		return senderRank
	case Tree:
		return max(senderRank-2*rank, 0)
	default:
		return bits.TrailingZeros(uint(rank ^ senderRank))
	}
}
