package scenarios

import (
	"path/filepath"
	"slices"

	"schedlab/scenarios/config"
	"schedlab/sim"
)

// Recording is the [recording] table, which the workbench writes.
type Recording struct {
	// Format is the version in which the file was written, before any migration.
	Format int
	// At is the simulation time that was displayed, or sim.Never.
	At sim.Time
	// ComparisonPolicy is the policy of the side-by-side run, or "".
	ComparisonPolicy string
	// Directory is the session's working directory. OpenArguments contains the name of the opened scenario, followed by
	// its settings. Both are set only in autosaved sessions.
	Directory     string
	OpenArguments []string
	// Attempts contains the outcomes of the checked questions of an autosaved session, as package quiz encodes them.
	Attempts config.Value
}

var recordingKeys = config.Keys[loader]{
	config.BindKey(config.KeyInfo{Name: "at"},
		config.Value.ParseDuration, func(l *loader) *sim.Time { return &l.scenario.Recording.At }),
	config.BindKey(config.KeyInfo{Name: "compare"},
		config.Value.ParseString, func(l *loader) *string { return &l.scenario.Recording.ComparisonPolicy }),
	config.BindKey(config.KeyInfo{Name: "folder"},
		config.Value.ParseString, func(l *loader) *string { return &l.scenario.Recording.Directory }),
	config.BindKey(config.KeyInfo{Name: "opened"},
		readStringList, func(l *loader) *[]string { return &l.scenario.Recording.OpenArguments }),
	config.BindKey(config.KeyInfo{Name: "attempts"},
		config.Value.GetRawValue, func(l *loader) *config.Value { return &l.scenario.Recording.Attempts }),
	config.BindKey(config.KeyInfo{Name: "trace_digest"},
		config.Value.GetRawValue, func(l *loader) *config.Value { return &l.traceDigest }),
}

func readStringList(listValue config.Value) ([]string, error) {
	var elements []string
	for _, element := range listValue.ListItems() {
		elements = append(elements, element.Text)
	}
	return elements, nil
}

func (l *loader) readRecording() error {
	l.scenario.Recording.At = sim.Never
	if err := recordingKeys.ReadValue(l, "recording", l.getValue("recording")); err != nil {
		return err
	}
	if l.traceDigest.Kind == config.Missing {
		return nil
	}
	return l.relocateRecordedTrace()
}

// relocateRecordedTrace rewrites trace.file to the recording's directory if the trace was moved there.
func (l *loader) relocateRecordedTrace() (err error) {
	fileValue := l.getValue("trace").Table.Get("file")
	directory := fileValue.Position.Dir()
	recordedPath := resolvePath(fileValue.Text, directory)
	if !isInFile(fileValue.Position) || isExistingPath(recordedPath) {
		return nil
	}
	fileValue.Text = filepath.Base(fileValue.Text)
	if !isExistingPath(resolvePath(fileValue.Text, directory)) {
		return fileValue.Position.Errorf(
			"the trace of this recording, %s, is missing; restore it there or beside the recording", recordedPath)
	}
	l.scenario.Document, err = l.scenario.Document.WithPath([]string{"trace", "file"}, fileValue)
	return err
}

// validateTraceDigest rejects a trace that differs from the recorded trace. The check is skipped if a flag overrides
// trace.file.
func (l *loader) validateTraceDigest() error {
	scenario := l.scenario
	traceTable := l.getValue("trace").Table
	if l.traceDigest.Kind == config.Missing || scenario.Trace == nil || !isInFile(traceTable.Get("file").Position) {
		return nil
	}
	recordedLoader := l
	// The digest covers the jobs as selected and transformed by the recording's own keys, without the flags.
	isSetByFlag := func(field config.Field) bool { return !isInFile(field.Value.Position) }
	if slices.ContainsFunc(slices.Concat(traceTable, l.getValue("machine").Table), isSetByFlag) {
		recordedLoader = &loader{scenario: &Scenario{Origin: scenario.Origin, Seed: scenario.Seed}}
		recordedLoader.scenario.Document = scenario.documentBeforeSettings
		stages := []func() error{recordedLoader.migrateDocument, recordedLoader.readRecording, recordedLoader.readTrace}
		for _, runStage := range stages {
			if err := runStage(); err != nil {
				return err
			}
		}
	}
	if log := recordedLoader.scenario.Trace; log == nil || log.MatchesDigest(l.traceDigest.Text) {
		return nil
	}
	return l.traceDigest.Position.Errorf("the jobs of %s have changed since this was recorded, or its machine has, so "+
		"the replay would differ; restore the trace, or delete this line to continue", scenario.TracePath)
}
