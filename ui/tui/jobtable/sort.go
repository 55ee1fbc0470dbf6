package jobtable

import (
	"cmp"
	"slices"

	"schedlab/internal/natural"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// A sortKey is the value of a row in the sort column. rowIndex breaks ties.
type sortKey struct {
	number   float64
	text     string
	rowIndex int
}

// An Order sorts rows by one column. The sort is stable in both directions.
type Order struct {
	column       *Column
	isDescending bool
	clock        sim.Clock
}

// NewOrder returns the order for sort. If the schema has no column for sort.Key, the input order is preserved.
func (s *Schema) NewOrder(sort frame.Sort, clock sim.Clock) Order {
	column, _ := s.FindColumn(sort.Key)
	return Order{column: column, isDescending: sort.IsDescending, clock: clock}
}

func (o *Order) computeKey(row *Row, rowIndex int) sortKey {
	switch {
	case o.column == nil:
		return sortKey{rowIndex: rowIndex}
	case o.column.getNumber != nil:
		return sortKey{number: o.column.getNumber(row), rowIndex: rowIndex}
	}
	return sortKey{text: o.column.formatCell(row, o.clock), rowIndex: rowIndex}
}

func (o *Order) compareKeys(a, b sortKey) int {
	order := cmp.Compare(a.number, b.number)
	if a.text != b.text {
		order = natural.Compare(a.text, b.text)
	}
	if o.isDescending {
		order = -order
	}
	return cmp.Or(order, a.rowIndex-b.rowIndex)
}

// SortRows returns rows in order. It computes the key of each row once.
func (o *Order) SortRows(rows []Row) []Row {
	if o.column == nil {
		return rows
	}
	keys := make([]sortKey, len(rows))
	for i := range rows {
		keys[i] = o.computeKey(&rows[i], i)
	}
	slices.SortFunc(keys, o.compareKeys)
	sortedRows := make([]Row, len(rows))
	for i, key := range keys {
		sortedRows[i] = rows[key.rowIndex]
	}
	return sortedRows
}

// A TopRows retains the first MaxCount rows of a stream, in Order. Its memory is independent of the stream's length.
type TopRows struct {
	Order    Order
	MaxCount int
	// AddedCount is the length of the stream so far.
	AddedCount int
	// entries is unordered beyond the first sortedCount elements.
	entries     []*topEntry
	sortedCount int
	// unusedEntries stores the discarded entries for reuse, because a stream in reverse order replaces every entry.
	unusedEntries []*topEntry
}

// A topEntry contains a row and a copy of its job.
type topEntry struct {
	key sortKey
	row Row
	job sim.Job
}

// AddRow adds row to the stream. It copies the row and its job if it retains them.
func (t *TopRows) AddRow(row *Row) {
	key := t.Order.computeKey(row, t.AddedCount)
	t.AddedCount++
	if t.sortedCount == t.MaxCount && t.Order.compareKeys(key, t.entries[t.MaxCount-1].key) > 0 {
		return
	}
	var rowEntry *topEntry
	if lastIndex := len(t.unusedEntries) - 1; lastIndex >= 0 {
		rowEntry, t.unusedEntries = t.unusedEntries[lastIndex], t.unusedEntries[:lastIndex]
	} else {
		rowEntry = &topEntry{}
	}
	*rowEntry = topEntry{key: key, row: *row, job: *row.Job}
	rowEntry.row.Job = &rowEntry.job
	t.entries = append(t.entries, rowEntry)
	if len(t.entries) == 2*t.MaxCount {
		t.truncateEntries()
	}
}

func (t *TopRows) truncateEntries() {
	// With the new entries first and reversed, a stream in reverse order is already sorted, so the sort runs in linear
	// time.
	slices.Reverse(t.entries)
	slices.Reverse(t.entries[len(t.entries)-t.sortedCount:])
	slices.SortFunc(t.entries, func(a, b *topEntry) int { return t.Order.compareKeys(a.key, b.key) })
	t.sortedCount = min(len(t.entries), t.MaxCount)
	t.unusedEntries = append(t.unusedEntries, t.entries[t.sortedCount:]...)
	t.entries = t.entries[:t.sortedCount]
}

// ListRows returns the retained rows in order. They are valid until the next AddRow.
func (t *TopRows) ListRows() []Row {
	t.truncateEntries()
	rows := make([]Row, len(t.entries))
	for i, rowEntry := range t.entries {
		rows[i] = rowEntry.row
	}
	return rows
}
