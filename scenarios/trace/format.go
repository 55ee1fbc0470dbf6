package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/scenarios/trace/coflow"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/swf"
)

// A Format is the file format of a trace.
type Format int

// The supported trace formats.
const (
	Unknown Format = iota
	SWF
	Sacct    // sacct output, as text or JSON
	Batsim   // a Batsim JSON workload
	Evalys   // a table of finished jobs
	CSV      // a sheet whose columns are job keys
	Coflow   // the coflow benchmark
	Pods     // an Alibaba pod list
	Training // the training jobs of a GPU cluster
	Squeue   // a snapshot of the running and pending jobs
)

// FormatNames is indexed by Format.
var FormatNames = []string{"auto", "swf", "sacct", "batsim", "evalys", "csv", "coflow", "pods", "training", "squeue"}

// HasBatchJobs reports whether the format always contains batch jobs, regardless of the machine model.
func (f Format) HasBatchJobs() bool { return f != CSV && f != Coflow }

func (f Format) String() string { return FormatNames[f] }

var errUnknownFormat = errors.New(
	"cannot detect the trace format from the first lines; set --format to one of " +
		strings.Join(FormatNames[1:], ", "))

var formatByExtension = map[string]Format{".swf": SWF, ".sacct": Sacct, ".csv": CSV, ".tsv": CSV}

// A detectedFormat contains the properties that select the reader for a file.
type detectedFormat struct {
	format Format
	isJSON bool
	// layout is set for the tabular formats.
	layout table.Layout
	// isProcessTable is set if the header has a column of CPU bursts.
	isProcessTable bool
}

// detectFormat detects the format from source.Head. The order of precedence is requestedFormat, the content, the file
// extension.
func detectFormat(source *input.Reader, requestedFormat Format) (detectedFormat, error) {
	head, fileName := source.Head, source.Position.Source.Name
	hasJSONPrefix := bytes.IndexAny(bytes.TrimSpace(head), "{[") == 0
	if hasJSONPrefix && requestedFormat != SWF && requestedFormat != CSV {
		jsonFormat, err := detectJSONFormat(head, requestedFormat)
		return detectedFormat{format: jsonFormat, isJSON: true}, err
	}
	if requestedFormat == Squeue {
		return detectedFormat{}, errors.New("the format squeue requires the output of squeue --json")
	}
	lines := strings.Split(string(head), "\n")
	if requestedFormat == Coflow || requestedFormat == Unknown && coflow.IsMatch(lines) {
		return detectedFormat{format: Coflow}, nil
	}
	if requestedFormat == SWF || requestedFormat == Unknown && swf.IsMatch(lines) {
		return detectedFormat{format: SWF}, nil
	}
	detection := findHeader(lines)
	// The format name "batsim" also covers Batsim's job table, which is a CSV file.
	if requestedFormat == Batsim || requestedFormat == CSV && detection.format == Evalys {
		requestedFormat = Evalys
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(fileName), ".gz"))
	detection.format = cmp.Or(requestedFormat, detection.format, formatByExtension[extension])
	if detection.format == Unknown {
		return detection, errUnknownFormat
	}
	return detection, nil
}

func detectJSONFormat(head []byte, requestedFormat Format) (Format, error) {
	hasAnyKey := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(head, []byte(`"`+key+`"`)) })
	}
	switch {
	case requestedFormat == Batsim || requestedFormat == Sacct || requestedFormat == Squeue:
		return requestedFormat, nil
	case requestedFormat != Unknown:
		return Unknown, fmt.Errorf("the file is JSON, but the format %s is not", requestedFormat)
	case hasAnyKey("nb_res", "subtime", "profiles"):
		return Batsim, nil
	case hasAnyKey("job_state", "accrue_time", "last_backfill"):
		return Squeue, nil
	case hasAnyKey("job_id", "meta"):
		return Sacct, nil
	}
	return Unknown, errUnknownFormat
}
