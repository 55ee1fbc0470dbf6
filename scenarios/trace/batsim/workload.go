// Package batsim reads Batsim's input, a JSON workload, and its output, a CSV table of finished jobs.
package batsim

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"

	"schedlab/internal/container"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/jsonstream"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
)

// maxSequenceDepth is the maximum nesting of sequence profiles.
const maxSequenceDepth = 100

// A profile defines the work of a job. Its runtime is valid if its definition is nil.
type profile struct {
	runtime sim.Time
	// isFailure is true if the profile returns a nonzero code, which terminates any enclosing sequence.
	isFailure  bool
	definition *profileDefinition
}

// A profileDefinition is a profile whose runtime is not yet computed.
type profileDefinition struct {
	typeName    string
	sequence    []string
	repeatCount float64
	returnCode  float64
}

// A profileRef contains a job's profile name and line number. The profile may be defined later in the file.
type profileRef struct {
	name       string
	lineNumber int
}

type workloadReader struct {
	record.Builder
	revision input.Revision
	profiles map[string]profile
	// profileRefs has one element for each row.
	profileRefs []profileRef
}

// ReadWorkload parses the workload of Batsim 4 or 5 in source.
func ReadWorkload(source *input.Reader) (*record.Set, error) {
	reader := &workloadReader{revision: source.Revision}
	if err := jsonstream.ReadObject(source, reader.readSection); err != nil {
		return nil, err
	}
	for rowIndex, ref := range reader.profileRefs {
		resolvedProfile, err := reader.resolveProfile(ref.name, 0)
		if err != nil {
			source.Position.Line = ref.lineNumber
			return nil, source.Position.Errorf("job %.60q: %w", reader.GetID(rowIndex), err)
		}
		row := &reader.Set.Rows[rowIndex]
		row.Runtime = resolvedProfile.runtime
		if row.Runtime == row.Limit && row.Limit > 0 && reader.revision > input.Revision1 {
			row.Runtime += sim.Microsecond // Batsim kills a job that reaches its walltime, not only one that exceeds it
		}
	}
	return reader.Finish(), nil
}

func (r *workloadReader) readSection(decoder *jsonstream.Decoder, key string) {
	switch key {
	case "nb_res":
		nodeCount, err := scalar.ConvertCount(key, decoder.ReadNumber())
		decoder.SetError(err)
		r.Set.NodeCount = int(nodeCount)
	case "jobs":
		for range decoder.IterateItems {
			r.readJob(decoder)
		}
	case "profiles":
		r.profiles = make(map[string]profile, len(r.profileRefs))
		for name := range decoder.IterateKeys() {
			r.readProfile(decoder, string(name))
		}
	default:
		decoder.SkipValue()
	}
}

// A jobDefinition contains the unvalidated fields of a job. Times are in seconds.
type jobDefinition struct {
	id      string
	profile profileRef
	// If absent from the file, submit is NaN and walltime is -1.
	submit, walltime, nodeCount float64
}

func (r *workloadReader) readJob(decoder *jsonstream.Decoder) {
	job := jobDefinition{profile: profileRef{lineNumber: decoder.FindNextLine()}, submit: math.NaN(), walltime: -1}
	for key := range decoder.IterateKeys() {
		switch string(key) {
		case "id":
			job.id = decoder.ReadString()
		case "profile":
			job.profile.name = decoder.ReadString()
		case "subtime":
			job.submit = decoder.ReadNumber()
		case "res":
			job.nodeCount = decoder.ReadNumber()
		case "walltime":
			if !decoder.Consume(jsontext.KindNull) {
				job.walltime = decoder.ReadNumber()
			}
		default:
			decoder.SkipValue()
		}
	}
	decoder.SetEntryError(job.profile.lineNumber, "job", job.id, r.convertJob(&job))
}

func (r *workloadReader) convertJob(job *jobDefinition) error {
	if math.IsNaN(job.submit) || job.nodeCount == 0 || job.profile.name == "" {
		return errors.New("subtime, a res above 0 and profile are required")
	}
	row := record.Row{Start: sim.Never}
	var submitErr, nodesErr, limitErr error
	row.Submit, submitErr = scalar.ConvertSeconds("subtime", job.submit)
	row.Nodes, nodesErr = scalar.ConvertCount("res", job.nodeCount)
	if job.walltime != -1 {
		row.Limit, limitErr = scalar.ConvertSeconds("walltime", job.walltime)
	}
	if err := cmp.Or(submitErr, nodesErr, limitErr); err != nil {
		return err
	}
	r.profileRefs = container.AppendDoubling(r.profileRefs, job.profile)
	r.Set.HasLimits = r.Set.HasLimits || row.Limit > 0
	return r.AddJob(row, record.Labels{ID: format.SanitizeText(job.id)})
}

func (r *workloadReader) readProfile(decoder *jsonstream.Decoder, name string) {
	lineNumber := decoder.FindNextLine()
	delay := math.NaN()
	definition := profileDefinition{repeatCount: 1}
	for key := range decoder.IterateKeys() {
		switch string(key) {
		case "type":
			definition.typeName = decoder.ReadString()
		case "delay":
			delay = decoder.ReadNumber()
		case "repeat":
			definition.repeatCount = decoder.ReadNumber()
		case "nb", "ret":
			r.readRevision2Key(decoder, key, &definition)
		case "seq":
			for range decoder.IterateItems {
				definition.sequence = append(definition.sequence, decoder.ReadString())
			}
		default:
			decoder.SkipValue()
		}
	}
	decoder.SetEntryError(lineNumber, "profile", name, r.addProfile(name, delay, definition))
}

// readRevision2Key reads the value of key: nb, the legacy name of repeat, or ret, the return code. input.Revision1
// ignores both.
func (r *workloadReader) readRevision2Key(decoder *jsonstream.Decoder, key []byte, definition *profileDefinition) {
	switch {
	case r.revision == input.Revision1:
		decoder.SkipValue()
	case string(key) == "nb":
		definition.repeatCount = decoder.ReadNumber()
	default:
		definition.returnCode = decoder.ReadNumber()
	}
}

// addProfile stores a profile. delay is in seconds, or NaN if it is missing.
func (r *workloadReader) addProfile(name string, delay float64, definition profileDefinition) (err error) {
	var parsedProfile profile
	switch {
	case definition.typeName == "":
		return errors.New("type is required")
	case definition.typeName != "delay" && definition.typeName != "DelayProfile":
		parsedProfile.definition = new(definition)
	case math.IsNaN(delay):
		return errors.New("delay is required")
	default:
		parsedProfile.isFailure = definition.returnCode != 0
		parsedProfile.runtime, err = scalar.ConvertSeconds("delay", delay)
	}
	// Comparing the map sizes detects a duplicate name without a second lookup.
	previousCount := len(r.profiles)
	r.profiles[name] = parsedProfile
	switch len(r.profiles) {
	case previousCount:
		return errors.New("the profile is defined twice")
	case record.MaxJobs + 1:
		return fmt.Errorf("the workload has more than %s profiles, which is the limit",
			format.GroupThousands(record.MaxJobs))
	}
	return err
}

// resolveProfile returns the named delay or sequence of delays with its runtime, and caches it. depth is the number of
// enclosing sequences.
func (r *workloadReader) resolveProfile(name string, depth int) (profile, error) {
	storedProfile, isDefined := r.profiles[name]
	definition := storedProfile.definition
	switch {
	case !isDefined:
		return storedProfile, fmt.Errorf("there is no profile %.60q", name)
	case definition == nil:
		return storedProfile, nil
	case definition.typeName != "composed" && definition.typeName != "SequentialCompositionProfile":
		return storedProfile, fmt.Errorf(
			"profile %.60q has type %.60q, and only delay, DelayProfile and sequences of them "+
				"are supported. The runtime of any other type depends on Batsim's platform: run the workload in "+
				"Batsim, and read its job table (out_jobs.csv) instead", name, definition.typeName)
	case depth > maxSequenceDepth:
		return storedProfile, fmt.Errorf("profile %.60q contains itself, or sequences more than %d deep",
			name, maxSequenceDepth)
	}
	totalSeconds, repeatCount, isFailure := 0.0, definition.repeatCount, false
	for _, stepName := range definition.sequence {
		step, err := r.resolveProfile(stepName, depth+1)
		if err != nil {
			return storedProfile, err
		}
		totalSeconds += step.runtime.Seconds()
		if step.isFailure {
			repeatCount, isFailure = min(repeatCount, 1), true
			break
		}
	}
	runtime, err := scalar.ConvertSeconds("the duration of the sequence", totalSeconds*repeatCount)
	r.profiles[name] = profile{runtime: runtime, isFailure: isFailure}
	return r.profiles[name], err
}
