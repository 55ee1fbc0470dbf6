package jobtable

import (
	"slices"
	"strconv"
	"testing"

	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

func newTestSchema() *Schema { return NewSchema(&sim.Layout{}, nil, sim.Clock{}) }

func FuzzNegatedFilterMatchesComplement(f *testing.F) {
	for _, filterText := range []string{"user=chem,b*", "waited>=1h", `name="a b"`, "size!=2", "wait", `"`, "=",
		"why=*"} {
		f.Add(filterText)
	}
	row := &Row{Job: &sim.Job{ID: "A", User: "chem", Name: "a b", Nodes: 2}, State: sim.Waiting, Wait: sim.Hour}
	f.Fuzz(func(t *testing.T, filterText string) {
		filter, err := newTestSchema().ParseFilter(filterText, sim.Clock{})
		if err != nil || len(filter.terms) != 1 || filterText[0] < 'A' ||
			len(termPattern.FindAllString(filterText, 2)) > 1 {
			return
		}
		negatedFilter, err := newTestSchema().ParseFilter("!"+filterText, sim.Clock{})
		if err != nil || negatedFilter.MatchesRow(row) == filter.MatchesRow(row) {
			t.Errorf("%q and its negation have the same result, or the error %v", filterText, err)
		}
	})
}

func TestTopRowsEqualsPrefixOfFullSort(t *testing.T) {
	random := sim.NewRandStream(1, "rows")
	rows := make([]Row, 500)
	for i := range rows {
		rows[i].Job = &sim.Job{ID: "j" + strconv.Itoa(random.IntN(300)), Index: i, Nodes: random.IntN(20)}
	}
	for _, sort := range []frame.Sort{{}, {Key: JobKey}, {Key: SizeKey, IsDescending: true}} {
		topRows := TopRows{Order: newTestSchema().NewOrder(sort, sim.Clock{}), MaxCount: 30}
		for i := range rows {
			topRows.AddRow(&rows[i])
		}
		hasSameJob := func(a, b Row) bool { return a.Job.Index == b.Job.Index }
		if !slices.EqualFunc(topRows.ListRows(), topRows.Order.SortRows(rows)[:topRows.MaxCount], hasSameJob) {
			t.Errorf("sort %+v: the retained rows differ from the first rows of the full sort", sort)
		}
	}
}
