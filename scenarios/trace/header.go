package trace

import (
	"slices"
	"strings"

	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/table"
)

// A header contains the parsed headings of a candidate header line.
type header []column.Heading

// hasName reports whether the Stem of any heading is in names, which must be folded with suggest.FoldName.
func (h header) hasName(names ...string) bool {
	return slices.ContainsFunc(h, func(heading column.Heading) bool { return slices.Contains(names, heading.Stem) })
}

func (h header) hasField(fields ...column.Field) bool {
	return slices.ContainsFunc(h, func(heading column.Heading) bool { return slices.Contains(fields, heading.Field()) })
}

func (h header) countKnownNames() int {
	knownCount := 0
	for _, heading := range h {
		if heading.Field() != "" || heading.Name == "class" {
			knownCount++
		}
	}
	return knownCount
}

// hasBurstColumn reports whether h has a CPU burst column, as in a textbook process table.
func (h header) hasBurstColumn() bool {
	return h.hasName("burst", "bursts", "bursttime", "bt", "cpuburst", "cpubursttime")
}

// matchFormat returns the tabular format that matches h, or Unknown.
func (h header) matchFormat() Format {
	hasSacctName := h.hasName("jobid", "jobidraw", "nnodes", "timelimit", "timelimitraw", "elapsedraw")
	hasOutcome := h.hasField(column.Start, column.End, column.State)
	switch {
	case h.hasName("cpumilli", "gpumilli"):
		return Pods
	case h.hasName("numgpu") && !h.hasName("allocatedresources"):
		return Training
	case h.hasName("allocatedresources", "requestednumberofresources"),
		h.hasName("submissiontime") && (hasOutcome || h.hasName("waitingtime") || !h.hasField(column.Runtime)):
		return Evalys
	case hasSacctName && hasOutcome, h.hasName("jobidraw", "timelimitraw", "elapsedraw"):
		return Sacct
	case h.hasName("runtime", "runtimes") || h.hasBurstColumn() || h.countKnownNames() >= 2:
		return CSV
	case hasSacctName && len(h) > 1:
		return Sacct
	}
	return Unknown
}

// findHeader locates the header in lines, skipping titles, comments and warnings. Among consecutive lines that match a
// format, it selects the line with the most known column names. If no line matches, it selects the first non-blank
// line.
func findHeader(lines []string) detectedFormat {
	const maxPreambleLines = 50
	var bestMatch detectedFormat
	bestNameCount := 0
	for lineIndex := range min(len(lines), maxPreambleLines) {
		layout, names := table.DetectLayout(lines, lineIndex)
		var candidateHeader header
		for _, name := range names {
			candidateHeader = append(candidateHeader, column.ParseHeading(name))
		}
		format, nameCount := candidateHeader.matchFormat(), candidateHeader.countKnownNames()
		isAfterComment := strings.HasPrefix(lines[bestMatch.layout.PreambleLineCount], "#")
		switch {
		case format != Unknown && (bestMatch.format == Unknown || nameCount > bestNameCount || isAfterComment):
			bestMatch, bestNameCount = detectedFormat{format: format, layout: layout}, nameCount
			bestMatch.isProcessTable = candidateHeader.hasBurstColumn()
		case bestMatch.format != Unknown && strings.Trim(lines[lineIndex], ",;\t\r ") != "" &&
			lines[lineIndex][0] != '#':
			return bestMatch
		}
	}
	if bestMatch.format != Unknown {
		return bestMatch
	}
	headerIndex := max(slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }), 0)
	layout := table.Layout{PreambleLineCount: headerIndex, Delimiter: table.DetectDelimiter(lines[headerIndex])}
	if layout.Delimiter == "|" {
		// The output of sacct -n has no header. The sacct reader returns an error with the correct export command.
		return detectedFormat{format: Sacct, layout: layout}
	}
	return detectedFormat{layout: layout}
}
