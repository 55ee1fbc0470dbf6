package tasks

import (
	"cmp"
	"iter"
)

// This file implements intrusive pairing heaps of entries. A heap is identified by the id of its root, or 0 if it is
// empty. A node's next link is its right sibling, and its previous link is its left sibling or, for a first child,
// its parent.

// compareHeapOrder orders entries by remainingTime, then by sequenceNumber.
func compareHeapOrder(a, b *entry) int {
	if a.remainingTime != b.remainingTime {
		return cmp.Compare(a.remainingTime, b.remainingTime)
	}
	return compareSequences(a.sequenceNumber, b.sequenceNumber)
}

// compareSequences compares two sequence numbers that may have wrapped around.
func compareSequences(a, b uint32) int { return int(int32(a - b)) }

// insertIntoHeap inserts entryID into the heap rootID, and returns the id of the new root.
func (t *entryTable) insertIntoHeap(rootID, entryID int32) int32 {
	node := t.nodes.GetMutable(entryID)
	node.previousID, node.nextID = 0, 0
	node.value.firstChildID = 0
	return t.meldHeaps(rootID, entryID)
}

// meldHeaps merges the heaps parentID and childID, and returns the id of the new root.
func (t *entryTable) meldHeaps(parentID, childID int32) int32 {
	if parentID == 0 || childID == 0 {
		return parentID + childID
	}
	parent, child := t.nodes.GetMutable(parentID), t.nodes.GetMutable(childID)
	if compareHeapOrder(&child.value, &parent.value) < 0 {
		parentID, childID = childID, parentID
		parent, child = child, parent
	}
	siblingID := parent.value.firstChildID
	if siblingID != 0 {
		t.nodes.GetMutable(siblingID).previousID = childID
	}
	child.previousID, child.nextID = parentID, siblingID
	parent.value.firstChildID = childID
	return parentID
}

// removeFromHeap removes entryID from the heap rootID, and returns the id of the new root.
func (t *entryTable) removeFromHeap(rootID, entryID int32) int32 {
	node := t.nodes.GetMutable(entryID)
	subheapID := t.meldSiblings(node.value.firstChildID)
	node.value.firstChildID = 0
	if entryID == rootID {
		return subheapID
	}
	if previousNode := t.nodes.GetMutable(node.previousID); previousNode.value.firstChildID == entryID {
		previousNode.value.firstChildID = node.nextID
	} else {
		previousNode.nextID = node.nextID
	}
	if node.nextID != 0 {
		t.nodes.GetMutable(node.nextID).previousID = node.previousID
	}
	return t.meldHeaps(rootID, subheapID)
}

// meldSiblings is the two-pass merge: it melds adjacent pairs from left to right, then the pairs from right to left.
func (t *entryTable) meldSiblings(siblingsID int32) (rootID int32) {
	popHead := func(headID *int32) int32 {
		entryID := *headID
		node := t.nodes.GetMutable(entryID)
		*headID = node.nextID
		node.previousID, node.nextID = 0, 0
		return entryID
	}
	var pairsID int32
	for siblingsID != 0 {
		pairID := t.meldHeaps(popHead(&siblingsID), popHead(&siblingsID))
		t.nodes.GetMutable(pairID).nextID = pairsID
		pairsID = pairID
	}
	for pairsID != 0 {
		rootID = t.meldHeaps(rootID, popHead(&pairsID))
	}
	return rootID
}

// iterateLinked yields the read-only entries that are reachable from firstID: a list in order, or a heap unsorted, root
// first.
func (t *entryTable) iterateLinked(firstID int32) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for stack := []int32{firstID}; len(stack) > 0; {
			headID := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for entryID := headID; entryID != 0; entryID = t.nodes.GetReadOnly(entryID).nextID {
				entry := t.readByID(entryID)
				if !yield(entry) {
					return
				}
				if entry.firstChildID != 0 {
					stack = append(stack, entry.firstChildID)
				}
			}
		}
	}
}
