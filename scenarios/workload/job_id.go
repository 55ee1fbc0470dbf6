package workload

import (
	"strconv"
	"strings"
)

// FormatJobID returns the id of the job at jobIndex.
func (g *Generator) FormatJobID(jobIndex int) string {
	return g.IDPrefix + strconv.Itoa(g.FirstIDNumber+jobIndex)
}

// FindJobIndex is the inverse of FormatJobID. It reports whether g generates id.
func (g *Generator) FindJobIndex(id string) (jobIndex int, exists bool) {
	digits, hasPrefix := strings.CutPrefix(id, g.IDPrefix)
	if !hasPrefix {
		return 0, false
	}
	idNumber, err := strconv.Atoi(digits)
	if err != nil || strconv.Itoa(idNumber) != digits || idNumber < g.FirstIDNumber {
		return 0, false
	}
	jobIndex = idNumber - g.FirstIDNumber
	return jobIndex, jobIndex < g.JobCount
}

// IntersectIDs returns the elements of ids that g generates, in no particular order.
// It iterates over the smaller of the two sets.
func (g *Generator) IntersectIDs(ids map[string]bool) []string {
	var commonIDs []string
	if g.JobCount < len(ids) {
		for jobIndex := range g.JobCount {
			if id := g.FormatJobID(jobIndex); ids[id] {
				commonIDs = append(commonIDs, id)
			}
		}
		return commonIDs
	}
	for id := range ids {
		if _, exists := g.FindJobIndex(id); exists {
			commonIDs = append(commonIDs, id)
		}
	}
	return commonIDs
}

// FindCommonID returns an id that both g and otherGenerator generate. It tests only the first id of each generator.
func (g *Generator) FindCommonID(otherGenerator *Generator) (id string, exists bool) {
	id = g.FormatJobID(0)
	if _, exists := otherGenerator.FindJobIndex(id); exists {
		return id, g.JobCount > 0
	}
	id = otherGenerator.FormatJobID(0)
	_, exists = g.FindJobIndex(id)
	return id, exists && otherGenerator.JobCount > 0
}
