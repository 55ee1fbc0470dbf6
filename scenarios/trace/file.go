package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/batsim"
	"schedlab/scenarios/trace/coflow"
	"schedlab/scenarios/trace/csv"
	"schedlab/scenarios/trace/gpu"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/record"
	"schedlab/scenarios/trace/sacct"
	"schedlab/scenarios/trace/swf"
)

// StdinPath is the path that denotes standard input.
const StdinPath = "-"

const noJobsMessage = "there are no jobs in the trace"

// A File is a parsed trace before any transform. It is immutable, because scenarios share it.
type File struct {
	Format Format
	// DefaultModel is the machine model inferred from the columns, or "".
	DefaultModel string
	// textChecksum is the checksum of the decoded text, independent of the parser.
	textChecksum string
	position     config.Position
	// Exactly one of jobs and sheet is set. A sheet cannot be parsed until the machine model is known.
	jobs  *record.Set
	sheet *csv.Sheet
}

// ReadFile reads the trace at path, which may be gzipped.
func ReadFile(path string, options ReadOptions) (*File, error) {
	if path == StdinPath {
		return readOpenFile(os.Stdin, "stdin", options)
	}
	fileInfo, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file", path)
	case err != nil:
		return nil, err
	case fileInfo.IsDir():
		return nil, fmt.Errorf("%s is a directory; specify a trace file in it", path)
	}
	osFile, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer osFile.Close() //nolint:errcheck // opened read-only
	return readOpenFile(osFile, path, options)
}

func readOpenFile(osFile *os.File, name string, options ReadOptions) (*File, error) {
	fileInfo, err := osFile.Stat()
	if err != nil {
		return nil, err
	}
	file := &File{position: config.Position{Source: &config.Source{Name: name}}}
	source, err := input.NewReader(osFile, name, fileInfo.Size(), options.buildInputOptions())
	if err == nil {
		err = file.parseContent(source, options.Format)
	}
	if err != nil {
		return nil, file.position.WrapError("", err)
	}
	file.textChecksum = fmt.Sprintf("%08x", source.Checksum.Sum32())
	return file, nil
}

// parseContent detects the format of source, and calls that format's reader.
func (f *File) parseContent(source *input.Reader, requestedFormat Format) error {
	detection, err := detectFormat(source, requestedFormat)
	if err != nil {
		return err
	}
	f.Format = detection.format
	if f.Format != Sacct && (source.Cluster != "" || source.TimeZone != nil && f.Format != Squeue) {
		return fmt.Errorf("trace.cluster and trace.timezone apply to the format sacct, not to %s", f.Format)
	}
	switch {
	case f.Format == SWF:
		f.jobs, err = swf.Read(source)
	case f.Format == Squeue:
		f.jobs, err = sacct.ReadQueue(source)
	case f.Format == Sacct && detection.isJSON:
		f.jobs, err = sacct.ReadJSON(source)
	case f.Format == Sacct:
		f.jobs, err = sacct.ReadText(source, detection.layout)
	case f.Format == Coflow:
		f.jobs, err = coflow.Read(source)
	case f.Format == Batsim:
		f.jobs, err = batsim.ReadWorkload(source)
	case f.Format == Pods:
		f.jobs, err = gpu.ReadPods(source, detection.layout)
	case f.Format == Training:
		f.jobs, err = gpu.ReadTrainingJobs(source, detection.layout)
	case f.Format == Evalys:
		f.jobs, err = batsim.ReadJobTable(source, detection.layout)
	default:
		if detection.isProcessTable {
			f.DefaultModel = "cpu"
		}
		f.sheet, err = csv.Load(source, detection.layout)
		return err
	}
	if err != nil {
		return err
	}
	return checkHasJobs(f.jobs, noJobsMessage)
}

// loadJobs returns all jobs in the file. A sheet is parsed with the job keys of target.
func (f *File) loadJobs(target Target) (*record.Set, error) {
	hasRequests := f.Format == Evalys && batsim.HasRequests(f.jobs)
	if f.sheet == nil && !hasRequests {
		return f.jobs, nil
	}
	model, classes, err := target.BuildModel()
	if err != nil {
		return nil, err
	}
	if hasRequests {
		return batsim.BindRequests(f.jobs, model)
	}
	schema := csv.Schema{Model: model, Classes: classes}
	if !target.IsBatch {
		schema.DeriveJobSeed = target.DeriveJobSeed
	}
	jobs, err := f.sheet.ParseJobs(schema)
	if err == nil {
		err = checkHasJobs(jobs, noJobsMessage)
	}
	return jobs, f.position.WrapError("", err)
}

// getSheetText returns the text of a sheet, or "" for any other format.
func (f *File) getSheetText() string {
	if f.sheet == nil {
		return ""
	}
	return f.sheet.Text
}
