package record

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"strings"

	"schedlab/sim/format"
)

// An idIndex maps job ids to rows. It is an open-addressing hash table that does not store the ids, because a built-in
// map of a million strings adds a third to the parsing time.
type idIndex struct {
	seed maphash.Seed
	// len(slots) is a power of 2, and at least twice usedCount.
	slots     []idSlot
	usedCount int
}

// An idSlot has a 1-based rowNumber, so that the zero idSlot is empty.
type idSlot struct{ hash, rowNumber uint32 }

func newIDIndex(rowCount int) *idIndex {
	return &idIndex{seed: maphash.MakeSeed(), slots: make([]idSlot, 2<<bits.Len(uint(rowCount)))}
}

func (x *idIndex) hashID(id string) uint32 { return uint32(maphash.String(x.seed, id)) }

func (x *idIndex) getSlot(probe uint32) *idSlot { return &x.slots[int(probe)&(len(x.slots)-1)] }

// findRow returns the index of the row for which getID returns id.
func (x *idIndex) findRow(id string, getID func(rowIndex int) string) (rowIndex int, exists bool) {
	hash := x.hashID(id)
	for probe := hash; x.getSlot(probe).rowNumber != 0; probe++ {
		if slot := x.getSlot(probe); slot.hash == hash && getID(int(slot.rowNumber-1)) == id {
			return int(slot.rowNumber - 1), true
		}
	}
	return 0, false
}

// addRow inserts id, which must not be in the index.
func (x *idIndex) addRow(id string, rowIndex int) {
	x.usedCount++
	if 2*x.usedCount > len(x.slots) {
		oldSlots := x.slots
		x.slots = make([]idSlot, 2*len(oldSlots))
		for _, slot := range oldSlots {
			if slot.rowNumber != 0 {
				x.insertSlot(slot)
			}
		}
	}
	x.insertSlot(idSlot{hash: x.hashID(id), rowNumber: uint32(rowIndex + 1)})
}

func (x *idIndex) insertSlot(slot idSlot) {
	probe := slot.hash
	for x.getSlot(probe).rowNumber != 0 {
		probe++
	}
	*x.getSlot(probe) = slot
}

// A nameIndex maps names to 1-based ids. The empty name has id 0.
type nameIndex map[string]uint16

// internName returns the id of name, appending name to names if it is new. pluralNoun is used in the error message.
func (x *nameIndex) internName(name string, names *[]string, pluralNoun string) (uint16, error) {
	if id, exists := (*x)[name]; exists || name == "" {
		return id, nil
	}
	if len(*names) == maxNames {
		return 0, fmt.Errorf("the trace has more than %s %s", format.GroupThousands(maxNames), pluralNoun)
	}
	if *x == nil {
		*x = nameIndex{}
	}
	clonedName := strings.Clone(name)
	*names = append(*names, format.SanitizeText(clonedName))
	id := uint16(len(*names))
	(*x)[clonedName] = id
	return id, nil
}
