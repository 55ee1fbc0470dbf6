package tasks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
)

// A Graph is the dependency graph of a job's tasks. It is acyclic and immutable, so jobs may share an instance.
type Graph struct {
	predecessors, successors [][]int
	topologicalOrder         []int
}

// NewGraph builds a graph from each task's predecessors. It rejects a cycle, and a task index that is out of range.
func NewGraph(predecessors [][]int) (*Graph, error) {
	taskCount := len(predecessors)
	graph := &Graph{predecessors: predecessors, successors: make([][]int, taskCount)}
	inDegrees := make([]int, taskCount)
	for task := range taskCount {
		for _, predecessor := range predecessors[task] {
			if predecessor < 0 || predecessor >= taskCount {
				return nil, fmt.Errorf("task %d needs task %d, but task indexes range from 0 to %d",
					task, predecessor, taskCount-1)
			}
			graph.successors[predecessor] = append(graph.successors[predecessor], task)
		}
		inDegrees[task] = len(predecessors[task])
		if inDegrees[task] == 0 {
			graph.topologicalOrder = append(graph.topologicalOrder, task)
		}
	}
	for i := 0; i < len(graph.topologicalOrder); i++ {
		for _, successor := range graph.successors[graph.topologicalOrder[i]] {
			inDegrees[successor]--
			if inDegrees[successor] == 0 {
				graph.topologicalOrder = append(graph.topologicalOrder, successor)
			}
		}
	}
	if len(graph.topologicalOrder) < taskCount {
		return nil, fmt.Errorf("dependency cycle: task %s", graph.formatCycle(inDegrees))
	}
	return graph, nil
}

// formatCycle formats a dependency cycle. It traverses the predecessors with positive inDegrees, which the topological
// sort did not reach, until a task repeats.
func (g *Graph) formatCycle(inDegrees []int) string {
	const maxListedTasks = 10
	isUnsorted := func(task int) bool { return inDegrees[task] > 0 }
	var path []string
	pathLengthByTask := map[int]int{}
	task := slices.IndexFunc(inDegrees, func(inDegree int) bool { return inDegree > 0 })
	for pathLengthByTask[task] == 0 {
		path = append(path, strconv.Itoa(task))
		pathLengthByTask[task] = len(path)
		task = g.predecessors[task][slices.IndexFunc(g.predecessors[task], isUnsorted)]
	}
	cycle := path[pathLengthByTask[task]-1:]
	if len(cycle) > maxListedTasks {
		cycle = append(cycle[:maxListedTasks], "…")
	}
	return strings.Join(append(cycle, strconv.Itoa(task)), " needs ")
}

// Len returns the number of tasks.
func (g *Graph) Len() int { return len(g.predecessors) }

// Predecessors returns the tasks that task depends on. It returns nil for a nil Graph.
func (g *Graph) Predecessors(task int) []int {
	if g == nil {
		return nil
	}
	return g.predecessors[task]
}

// ComputeCriticalPaths returns, for each task, the total duration of the longest path that starts with it.
func (g *Graph) ComputeCriticalPaths(getDuration func(task int) sim.Time) []sim.Time {
	pathLengths := make([]sim.Time, g.Len())
	for _, task := range slices.Backward(g.topologicalOrder) {
		for _, successor := range g.successors[task] {
			pathLengths[task] = max(pathLengths[task], pathLengths[successor])
		}
		pathLengths[task] = min(pathLengths[task]+getDuration(task), sim.MaxSimulationTime)
	}
	return pathLengths
}
