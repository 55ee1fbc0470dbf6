package machines

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"schedlab/internal/sheet"
	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
	"schedlab/sim/batch"
)

// nodeFileKey is the [machine] key that specifies the path of a node file.
const nodeFileKey = "file"

// AttachNodeFile returns machineTable with the contents of its node file, if any, loaded by readFile. It must be called
// before ReadModel.
func AttachNodeFile(
	machineTable config.Table, readFile func(fileName string, position config.Position) (string, error),
) (config.Table, error) {
	fileValue := machineTable.Get(nodeFileKey)
	if fileValue.Kind == config.Missing || !IsBatch(machineTable) {
		return machineTable, nil
	}
	fileName, err := fileValue.ParseString()
	if err != nil {
		return nil, fileValue.Position.WrapError(nodeFileKey, err)
	}
	fileContent, err := readFile(fileName, fileValue.Position)
	fileValue.Items = []config.Value{config.NewString(fileContent)}
	return machineTable.With(nodeFileKey, fileValue), fileValue.Position.WrapError(nodeFileKey, err)
}

// A nodeColumn is the key that a column of a node file sets. suffix is the default unit of the column's numbers.
type nodeColumn struct{ key, suffix string }

// nodeColumnByHeader maps each header, in lower case and without separators, to its column.
var nodeColumnByHeader = map[string]nodeColumn{
	"name": {key: "name"}, "sn": {key: "name"}, "node": {key: "name"}, "nodename": {key: "name"},
	"hostname": {key: "name"},
	"cpus":     {key: "cpus"}, "cpu": {key: "cpus"}, "cores": {key: "cpus"}, "cpumilli": {key: "cpus", suffix: "m"},
	"memory": {key: "memory"}, "mem": {key: "memory"}, "memorymib": {key: "memory"}, "memorymb": {key: "memory"},
	"memorygib": {key: "memory", suffix: "G"}, "memorygb": {key: "memory", suffix: "G"},
	"gpus": {key: "gpus"}, "gpu": {key: "gpus"},
	"gpumodel": {key: "gpu_model"}, "model": {key: "gpu_model"}, "gputype": {key: "gpu_model"},
}

// commentColumn is a column of free text. Other unknown columns are errors, because they may be misspelled resources.
var (
	commentColumn  = nodeColumn{key: "comment"}
	commentHeaders = []string{"comment", "comments", "note", "notes", "remark", "remarks", "description"}
)

const nodeFileColumnsHelp = "name, cpus, memory, gpus and gpu_model, or sn, cpu_milli, memory_mib, gpu and model"

var nodeRowKeys = append(declareResourceKeys(func(row *nodeResources) *nodeResources { return row }),
	config.BindKey(config.KeyInfo{Name: "name"}, readNodeName,
		func(row *nodeResources) *string { return &row.spec.Name }))

func readNodeName(rawValue config.Value) (string, error) {
	nodeName, err := readID(rawValue)
	if strings.ContainsFunc(nodeName, unicode.IsSpace) {
		return "", fmt.Errorf("%q contains a space, which separates the names in node_names", nodeName)
	}
	return nodeName, err
}

func findNodeColumn(header string) (nodeColumn, bool) {
	column, isKnown := nodeColumnByHeader[suggest.FoldName(header)]
	return column, isKnown
}

// nodeFileSeparators lists the field separators that a node file may use.
const nodeFileSeparators = ",;\t|"

// findNodeHeader returns the index and the separator of the first element of lines that contains a known column name,
// or -1.
func findNodeHeader(lines []string) (lineIndex int, separator rune) {
	for lineIndex, line := range lines {
		separator := ','
		if i := strings.IndexAny(line, nodeFileSeparators); i >= 0 {
			separator = rune(line[i])
		}
		for header := range strings.SplitSeq(line, string(separator)) {
			if _, isKnown := findNodeColumn(header); isKnown {
				return lineIndex, separator
			}
		}
	}
	return -1, 0
}

// readNodeFile parses the nodes from rawValue, whose contents were loaded by AttachNodeFile.
func readNodeFile(rawValue config.Value) ([]nodeResources, error) {
	if len(rawValue.Items) != 1 {
		return nil, errors.New("expected the name of a CSV file")
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(rawValue.Items[0].Text), "\n")
	headerIndex, separator := findNodeHeader(lines)
	if headerIndex < 0 {
		return nil, fmt.Errorf("%s:1: there is no header row; the columns are %s", rawValue.Text, nodeFileColumnsHelp)
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines[headerIndex:], "\n")))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	parser := nodeFileParser{isNameUsed: map[string]bool{}}
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if parseErr, isParseErr := errors.AsType[*csv.ParseError](err); isParseErr {
			return nil, fmt.Errorf("%s:%d: %w", rawValue.Text, headerIndex+parseErr.StartLine, parseErr.Err)
		}
		if err := parser.parseRow(fields); err != nil {
			lineNumber, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w", rawValue.Text, headerIndex+lineNumber, err)
		}
	}
	if len(parser.nodes) == 0 {
		return nil, fmt.Errorf("%s:%d: no node follows the header row", rawValue.Text, headerIndex+1)
	}
	return parser.nodes, nil
}

type nodeFileParser struct {
	// columns has an empty key for a column without a header.
	columns    []nodeColumn
	nodes      []nodeResources
	isNameUsed map[string]bool
}

func (p *nodeFileParser) parseHeader(headers []string) error {
	for _, header := range headers {
		column, isKnown := findNodeColumn(header)
		switch {
		case strings.TrimSpace(header) == "":
		case slices.Contains(commentHeaders, strings.ToLower(strings.TrimSpace(header))):
			column = commentColumn
		case !isKnown:
			return fmt.Errorf("unknown column %q; the columns are %s", header, nodeFileColumnsHelp)
		case slices.ContainsFunc(p.columns, func(otherColumn nodeColumn) bool { return otherColumn.key == column.key }):
			return fmt.Errorf("column %q duplicates the key %s", header, column.key)
		}
		p.columns = append(p.columns, column)
	}
	return nil
}

func (p *nodeFileParser) parseRow(fields []string) error {
	if p.columns == nil {
		return p.parseHeader(fields)
	}
	if sheet.HasSummaryLabel(fields) {
		return nil
	}
	var rowTable config.Table
	for i, field := range fields {
		cell := strings.TrimSpace(field)
		switch {
		case cell == "" || i < len(p.columns) && p.columns[i] == commentColumn:
			continue
		case i >= len(p.columns) || p.columns[i].key == "":
			return fmt.Errorf("field %d, %q, has no header", i+1, cell)
		case unicode.IsDigit(rune(cell[len(cell)-1])):
			cell += p.columns[i].suffix
		}
		rowTable = append(rowTable, config.Field{Key: p.columns[i].key, Value: config.NewString(cell)})
	}
	if len(rowTable) == 0 {
		return nil
	}
	var node nodeResources
	err := nodeRowKeys.ReadTable(&node, rowTable)
	switch nodeName := node.spec.Name; {
	case err != nil:
		return err
	case slices.ContainsFunc(p.columns[min(len(fields), len(p.columns)):], isAmountColumn):
		return fmt.Errorf("the row has %d fields, and the header has %d", len(fields), len(p.columns))
	case nodeName != "" && p.isNameUsed[nodeName]:
		return fmt.Errorf("node %q is listed twice", nodeName)
	case len(p.nodes) == batch.MaxTrackedNodes:
		return fmt.Errorf("there are more than %d nodes", batch.MaxTrackedNodes)
	}
	p.isNameUsed[node.spec.Name] = true
	p.nodes = append(p.nodes, node)
	return nil
}

func isAmountColumn(column nodeColumn) bool { return column.key == "cpus" || column.key == "memory" }
