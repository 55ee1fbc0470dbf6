package framework

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/policies/placement"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// Every start reason stores a table, so above maxListedNodes nodes, a table retains only the topNodeCount highest
// scores.
const (
	maxListedNodes = 32
	topNodeCount   = 8
)

// A scoreTable is the result of the plugins in one scheduling cycle.
type scoreTable struct {
	scorers []placement.Scorer
	// rows is in descending order of totalScore, and then by node index.
	rows                     []scoreRow
	feasibleCount, nodeCount int
}

type scoreRow struct {
	nodeIndex  int
	nodeName   string
	totalScore placement.Score
	// Exactly one of scores, which is indexed like the scorers, and rejections is used.
	scores     []float64
	rejections []string
}

// newScoreTable evaluates the plugins for pod. totalScores, which may be nil, contains the cached total of each node.
func newScoreTable(
	profile *placement.Profile, pod *placement.Pod, cluster *placement.Cluster, totalScores []placement.Score,
) *scoreTable {
	if totalScores == nil {
		totalScores = make([]placement.Score, len(cluster.Nodes))
		for i := range totalScores {
			totalScores[i] = profile.ScoreNode(pod, &cluster.Nodes[i])
		}
	}
	rowCount := len(totalScores)
	if rowCount > maxListedNodes {
		rowCount = topNodeCount
	}
	table := &scoreTable{scorers: profile.Scorers, rows: make([]scoreRow, 0, rowCount), nodeCount: len(totalScores)}
	for nodeIndex, totalScore := range totalScores {
		if totalScore.IsFeasible() {
			table.feasibleCount++
		}
		insertIndex := len(table.rows)
		for insertIndex > 0 && totalScore.IsBetterThan(table.rows[insertIndex-1].totalScore) {
			insertIndex--
		}
		if insertIndex < rowCount {
			retainedRows := table.rows[:min(len(table.rows), rowCount-1)]
			table.rows = slices.Insert(retainedRows, insertIndex,
				scoreRow{nodeIndex: nodeIndex, totalScore: totalScore})
		}
	}
	for i := range table.rows {
		row, node := &table.rows[i], &cluster.Nodes[table.rows[i].nodeIndex]
		row.nodeName = node.Name
		if !row.totalScore.IsFeasible() {
			row.rejections = profile.ListRejections(pod, node)
			continue
		}
		row.scores = make([]float64, len(profile.Scorers))
		for j, scorer := range profile.Scorers {
			row.scores[j] = scorer.Score(pod, node)
		}
	}
	return table
}

func (t *scoreTable) findMaxScore() float64 { return float64(t.rows[0].totalScore) }

func (t *scoreTable) buildWidgets() []view.Widget {
	feasibleTable := view.Table{Header: []string{"node"}}
	for _, scorer := range t.scorers {
		feasibleTable.Header = append(feasibleTable.Header, scorer.Name())
	}
	hasTotal := len(t.scorers) != 1
	if hasTotal {
		feasibleTable.Header = append(feasibleTable.Header, "total")
	}
	rejectedTable := view.Table{Header: []string{"node", "filtered because"}}
	for _, row := range t.rows {
		cells := []string{row.nodeName}
		if !row.totalScore.IsFeasible() {
			rejectedTable.Rows = append(rejectedTable.Rows, append(cells, strings.Join(row.rejections, ", ")))
			continue
		}
		for _, score := range row.scores {
			cells = append(cells, format.FormatNumber(score))
		}
		if hasTotal {
			cells = append(cells, format.FormatNumber(float64(row.totalScore)))
		}
		feasibleTable.Rows = append(feasibleTable.Rows, cells)
	}
	var widgets []view.Widget
	for _, table := range []view.Table{feasibleTable, rejectedTable} {
		if len(table.Rows) > 0 {
			widgets = append(widgets, table)
		}
	}
	if omittedCount := t.nodeCount - len(t.rows); omittedCount > 0 {
		widgets = append(widgets, view.Text(fmt.Sprintf("… and %s more nodes", format.GroupThousands(omittedCount))))
	}
	return widgets
}
