package study

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"schedlab/internal/atomicfile"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// A Store is a directory that caches each replication's Record, in a file named by a hash of its inputs. Files are
// written atomically, so concurrent processes may share a Store.
type Store struct {
	directory string
	// executableHash identifies the build. Unlike a version number, it also covers a user's own Go policies.
	executableHash string
}

// OpenStore returns the Store in directory, which it creates if necessary.
func OpenStore(directory string) (*Store, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, fmt.Errorf("cannot store results in %s: %w", directory, cmp.Or(errors.Unwrap(err), err))
	}
	executablePath, err := os.Executable()
	if err != nil {
		return nil, err
	}
	executableHash, err := hashFile(executablePath)
	if err != nil {
		return nil, err
	}
	return &Store{directory: directory, executableHash: executableHash}, nil
}

// hashFile returns the hexadecimal SHA-256 of the file at path.
func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // The file is read-only.
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// computeKey hashes the inputs that determine the result of scenario. It omits the title, the description, the
// expectations and the path of the trace. slice may be nil.
func (s *Store) computeKey(scenario *scenarios.Scenario, slice *Slice) string {
	document := scenario.Document.Table.Without("title", "about", "expect", "policy", "seed")
	if log := scenario.Trace; log != nil {
		traceValue := document.Get("trace")
		traceValue.Table = traceValue.Table.With("file", config.NewString(log.RunDigest()))
		// The trace's header supplies machine keys, and a result includes the counts of skipped records.
		document = document.With("trace", traceValue).With("machine", log.Machine.ConvertToValue())
		document = document.With("skipped", config.NewString(fmt.Sprint(log.Skipped)))
	}
	keyInputs := []string{
		s.executableHash, FormatPolicySequence(scenario, sim.Never), fmt.Sprint(scenario.Seed, slice),
		document.FormatTOML(),
	}
	keyInputs = append(keyInputs, scenario.ListPolicyFingerprints()...)
	policyFiles := scenario.ListUsedPolicyFiles()
	for _, fileName := range slices.Sorted(maps.Keys(policyFiles)) {
		keyInputs = append(keyInputs, fileName, policyFiles[fileName].Text)
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", keyInputs))
	return hex.EncodeToString(hash[:16])
}

// A storedRecord is the file format of a Record. It adds the fields that the JSON of a Result omits: the checksum, and
// the unit and direction of each metric.
type storedRecord struct {
	Key string `json:"Key"`
	scenarios.Result
	Machine          string   `json:"Machine"`
	Notices          []string `json:"Notices"`
	RejectedCommands []int    `json:"Refused"`
	// FullMetrics shadows Result.Metrics in JSON.
	FullMetrics []storedMetric `json:"metrics"`
	Checksum    uint64         `json:"Cohort"`
}

// A storedMetric is the file format of a sim.Metric.
type storedMetric struct {
	Name       string                    `json:"Name"`
	Value      float64                   `json:"Value"`
	Unit       sim.Unit                  `json:"Unit"`
	Direction  sim.OptimizationDirection `json:"Goal"`
	OmitIfZero bool                      `json:"Occasional"`
}

// storeJSONOptions round-trip a nil slice as nil, and accept notices that quote invalid UTF-8 from an input file.
var storeJSONOptions = json.JoinOptions(json.FormatNilSliceAsNull(true), jsontext.AllowInvalidUTF8(true))

func (s *Store) getRecordPath(key string) string { return filepath.Join(s.directory, key+".json") }

// loadRecord returns the record stored under key. A corrupt file is treated as a cache miss, so the run is simulated
// again.
func (s *Store) loadRecord(key string) (record Record, isCached bool) {
	var fileRecord storedRecord
	fileContent, err := os.ReadFile(s.getRecordPath(key))
	if err != nil || json.Unmarshal(fileContent, &fileRecord, storeJSONOptions) != nil || fileRecord.Key != key {
		return Record{}, false
	}
	record = Record{
		Result:           fileRecord.Result,
		Machine:          fileRecord.Machine,
		Notices:          fileRecord.Notices,
		RejectedCommands: fileRecord.RejectedCommands,
	}
	record.MeasuredJobsChecksum = fileRecord.Checksum
	for _, metric := range fileRecord.FullMetrics {
		record.Metrics = append(record.Metrics, sim.Metric(metric))
	}
	return record, true
}

func (s *Store) saveRecord(key string, record Record) error {
	fileRecord := storedRecord{
		Key:              key,
		Result:           record.Result,
		Machine:          record.Machine,
		Notices:          record.Notices,
		RejectedCommands: record.RejectedCommands,
		Checksum:         record.MeasuredJobsChecksum,
	}
	for _, metric := range record.Metrics {
		fileRecord.FullMetrics = append(fileRecord.FullMetrics, storedMetric(metric))
	}
	return atomicfile.WriteFile(s.getRecordPath(key), func(writer io.Writer) error {
		return json.MarshalEncode(jsontext.NewEncoder(writer, storeJSONOptions), fileRecord, storeJSONOptions)
	})
}
