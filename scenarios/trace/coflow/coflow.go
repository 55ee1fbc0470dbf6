// Package coflow reads the format of the coflow benchmark. The first line contains the port count and the coflow count.
// Each subsequent line contains an id, the arrival time in milliseconds, the mapper count and ports, and the reducer
// count and port:megabytes pairs.
package coflow

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/network"
)

// maxFlows is the maximum number of flows in a trace. It bounds memory use.
const maxFlows = 20_000_000

func splitLine(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.FieldsFunc(line, func(char rune) bool { return strings.ContainsRune(" \t\r,;", char) })
}

// IsMatch reports whether lines begin with two integers, followed by a line that ends with port:megabytes.
func IsMatch(lines []string) bool {
	var rows []string
	for _, line := range lines {
		if tokens := splitLine(line); len(tokens) > 0 {
			rows = append(rows, strings.Join(tokens, " "))
		}
		if len(rows) == 2 {
			isMatch, _ := regexp.MatchString(`^\d+ \d+\n\S+ [\d.]+ \d+ .* \d+:\S+$`, rows[0]+"\n"+rows[1])
			return isMatch
		}
	}
	return false
}

type reader struct {
	builder record.Builder
	// portCount is 0 until the first line has been read.
	portCount, declaredJobCount, flowCount int
}

// Read parses source. The runtimes are 0, because they depend on the machine's bandwidth.
func Read(source *input.Reader) (*record.Set, error) {
	var traceReader reader
	for {
		line, err := source.ReadNextLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = traceReader.parseLine(splitLine(string(line)))
		}
		if err != nil {
			return nil, source.WrapError(err)
		}
	}
	jobs := traceReader.builder.Finish()
	if len(jobs.Rows) != traceReader.declaredJobCount {
		jobs.AddNotice("the first line declares %s, and the file has %s",
			format.FormatCount(traceReader.declaredJobCount, "coflow"), format.GroupThousands(len(jobs.Rows)))
	}
	jobs.NodeCount = traceReader.portCount
	return jobs, nil
}

// A tokenCursor parses the tokens of one line, and stores the first error.
type tokenCursor struct {
	tokens []string
	err    error
}

func (c *tokenCursor) popToken(fieldName string) string {
	if len(c.tokens) == 0 {
		c.recordError(fieldName, errors.New("is missing"))
		return ""
	}
	token := c.tokens[0]
	c.tokens = c.tokens[1:]
	return token
}

func (c *tokenCursor) recordError(fieldName string, err error) {
	if c.err == nil && err != nil {
		c.err = fmt.Errorf("%s: %w", fieldName, err)
	}
}

func (c *tokenCursor) parseInt(fieldName, token string, minValue, maxValue int) int {
	number, err := config.NewString(token).ParseInt(minValue, maxValue)
	c.recordError(fieldName, err)
	return number
}

func (c *tokenCursor) parseFloat(fieldName, token string, maxValue float64) float64 {
	number, err := config.NewString(token).ParseFloat(0, maxValue)
	c.recordError(fieldName, err)
	return number
}

func (c *tokenCursor) popInt(fieldName string, minValue, maxValue int) int {
	return c.parseInt(fieldName, c.popToken(fieldName), minValue, maxValue)
}

func (c *tokenCursor) checkEnd() error {
	if c.err == nil && len(c.tokens) > 0 {
		return fmt.Errorf("unexpected %.40q after the last field of the line", c.tokens[0])
	}
	return c.err
}

func (r *reader) parseLine(tokens []string) error {
	cursor := &tokenCursor{tokens: tokens}
	switch {
	case len(tokens) == 0:
		return nil
	case r.portCount == 0:
		r.portCount = cursor.popInt("port count", 1, network.MaxPorts)
		r.declaredJobCount = cursor.popInt("coflow count", 0, record.MaxJobs)
		return cursor.checkEnd()
	}
	id := cursor.popToken("id")
	if len(id) > machines.MaxLabelLength {
		return errors.New("id: is longer than 1,000 bytes")
	}
	milliseconds := cursor.parseFloat("arrival", cursor.popToken("arrival"), 1000*sim.MaxInputTime.Seconds())
	flows := r.parseFlows(cursor)
	if err := cursor.checkEnd(); err != nil {
		return fmt.Errorf("coflow %.60q: %w", id, err)
	}
	row := record.Row{
		Submit: sim.Seconds(milliseconds / 1000), Start: sim.Never, Nodes: int32(len(flows)),
		ExtraID: r.builder.AddExtra(record.Extra{Priority: 1, Detail: &network.Detail{Flows: flows}}),
	}
	return r.builder.AddJob(row, record.Labels{ID: id}.SanitizeText())
}

// parseFlows divides the megabytes of each reducer equally among the mappers.
func (r *reader) parseFlows(cursor *tokenCursor) []network.Flow {
	var mapperPorts []int32
	mapperCount := cursor.popInt("mapper count", 1, network.MaxFlowsPerJob)
	for len(mapperPorts) < mapperCount && cursor.err == nil {
		mapperPorts = append(mapperPorts, int32(cursor.popInt("mapper port", 0, r.portCount-1)))
	}
	reducerCount := cursor.popInt("reducer count", 1, network.MaxFlowsPerJob/max(len(mapperPorts), 1))
	r.flowCount += reducerCount * len(mapperPorts)
	if r.flowCount > maxFlows {
		cursor.recordError("reducer count", fmt.Errorf("the trace exceeds %s flows", format.GroupThousands(maxFlows)))
	}
	var flows []network.Flow
	for ; reducerCount > 0 && cursor.err == nil; reducerCount-- {
		portText, sizeText, _ := strings.Cut(cursor.popToken("reducer"), ":")
		port := cursor.parseInt("reducer port", portText, 0, r.portCount-1)
		megabytes := cursor.parseFloat("reducer megabytes", sizeText, network.MaxMegabytes) / float64(len(mapperPorts))
		for _, mapperPort := range mapperPorts {
			flows = append(flows, network.Flow{Source: mapperPort, Destination: int32(port), Megabytes: megabytes})
		}
	}
	return flows
}
