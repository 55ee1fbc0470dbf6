package replay

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strconv"

	"schedlab/internal/atomicfile"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
)

// SaveRecording writes to path a scenario that replays to the same schedule, and that opens at openTime.
func (s *Session) SaveRecording(path string, openTime sim.Time) error {
	return s.writeRecording(path, openTime, nil)
}

// writeRecording is SaveRecording with extraMetadata added to the [recording] table.
func (s *Session) writeRecording(path string, openTime sim.Time, extraMetadata config.Table) error {
	metadata := append(config.Table{{Key: "at", Value: config.NewString(openTime.String())}}, extraMetadata...)
	if s.Comparison != nil {
		metadata = metadata.With("compare", config.NewString(s.Comparison.scenario.Policy.String()))
	}
	return atomicfile.WriteFile(path, func(writer io.Writer) error {
		document, err := buildRecording(s.Scenario(), filepath.Dir(path), metadata)
		if err != nil {
			return err
		}
		_, err = io.WriteString(writer, document.FormatTOML())
		return err
	})
}

// buildRecording returns the document of scenario for a file in directory, with metadata as its [recording] table.
func buildRecording(scenario *scenarios.Scenario, directory string, metadata config.Table) (config.Table, error) {
	document := config.Table{{Key: "format", Value: newLiteral(strconv.Itoa(scenarios.Format))}}
	document = append(document, scenario.Document.Table.Without("format", "recording", "files", "event")...).
		With("title", config.NewString(scenario.Title)).
		With("policy", config.NewString(scenario.Policy.String())).
		With("seed", newLiteral(strconv.FormatUint(scenario.Seed, 10)))
	if len(scenario.Events) > 0 {
		document = document.With("event", encodeEvents(scenario.Events))
	}
	if scenario.Trace != nil {
		path, err := resolveTracePath(scenario.TracePath, directory)
		if err != nil {
			return nil, err
		}
		document = document.With("trace",
			document.Get("trace").Table.With("file", config.NewString(path)).ConvertToValue())
		metadata = metadata.With("trace_digest", config.NewString(scenario.Trace.Digest()))
	}
	return scenario.EmbedPolicyFiles(document.With("recording", metadata.ConvertToValue())), nil
}

func newLiteral(literalText string) config.Value {
	return config.Value{Kind: config.Literal, Text: literalText}
}

// encodeEvents converts events to [[event]] tables.
func encodeEvents(events []scenarios.Event) config.Value {
	var tables []config.Table
	for _, event := range events {
		table := config.Table{
			{Key: "at", Value: config.NewString(event.At.String())},
			{Key: "do", Value: config.NewString(event.String())},
		}
		if event.IsInteractive {
			table = table.With("live", newLiteral("true"))
		}
		tables = append(tables, table)
	}
	return config.NewTableList(tables)
}

// resolveTracePath returns the path by which a recording in directory refers to tracePath. The path is relative if the
// trace is under the parent of directory, so that both files can be moved together; otherwise it is absolute.
func resolveTracePath(tracePath, directory string) (string, error) {
	if tracePath == "-" {
		return "", errors.New("cannot record a trace from standard input, which cannot be read again; " +
			"save it as a file and open that")
	}
	tracePath, traceErr := filepath.Abs(tracePath)
	directory, directoryErr := filepath.Abs(directory)
	if err := cmp.Or(traceErr, directoryErr); err != nil {
		return "", err
	}
	if pathFromParent, err := filepath.Rel(filepath.Dir(directory), tracePath); err == nil &&
		filepath.IsLocal(pathFromParent) {
		tracePath, _ = filepath.Rel(directory, tracePath) // cannot fail, because it succeeded for the parent
	}
	return filepath.ToSlash(tracePath), nil
}
