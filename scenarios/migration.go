package scenarios

import (
	"fmt"
	"slices"
	"strconv"

	"schedlab/scenarios/config"
	"schedlab/scenarios/workload"
)

// Format is the latest version of the scenario format. The program writes this version, and reads all versions up to
// it. A file without a format key is treated as the latest version.
const Format = 2

// A migration rewrites a document whose format is below toFormat, so that its schedule is unchanged. It runs before
// validation, so it must tolerate an invalid document, and it must not modify its argument.
type migration struct {
	toFormat        int
	rewriteDocument func(document config.Table) config.Table
}

// migrations is sorted by toFormat.
var migrations = []migration{
	{toFormat: 2, rewriteDocument: preserveLoadBeforeRounding},
	{toFormat: 2, rewriteDocument: preserveFirstReaderRevision},
}

// migrateDocument upgrades the scenario's document to Format, the version in which recordings are saved.
func (l *loader) migrateDocument() error {
	scenario, formatValue := l.scenario, l.getValue("format")
	scenario.Recording.Format = Format
	if formatValue.Kind == config.Missing {
		return nil
	}
	version, err := formatValue.ParseInt(1, 1<<30)
	if err == nil && version > Format {
		err = fmt.Errorf("version %d is from a newer schedlab; this one reads up to %d, so upgrade to open it",
			version, Format)
	}
	if err != nil {
		return formatValue.Position.WrapError("format", err)
	}
	scenario.Recording.Format = version
	for _, migrationStep := range migrations {
		if version < migrationStep.toFormat {
			scenario.Document.Table = migrationStep.rewriteDocument(scenario.Document.Table)
		}
	}
	latestFormat := config.Value{Kind: config.Literal, Text: strconv.Itoa(Format), Position: formatValue.Position}
	scenario.Document.Table = scenario.Document.Table.With("format", latestFormat)
	return nil
}

// preserveFirstReaderRevision sets trace.revision to 1, which selects the parsing rules of format 1.
func preserveFirstReaderRevision(document config.Table) config.Table {
	traceValue := document.Get("trace")
	if traceValue.Kind != config.Nested || traceValue.Table.Has("revision") {
		return document
	}
	traceValue.Table = traceValue.Table.With("revision",
		config.Value{Kind: config.Literal, Text: "1", Position: traceValue.Position})
	return document.With("trace", traceValue)
}

// preserveLoadBeforeRounding retains the arrival rate of format 1, in which load applied to the unrounded runtimes.
func preserveLoadBeforeRounding(document config.Table) config.Table {
	migrateEntry := func(generatorEntry config.Value) config.Value {
		if generatorEntry.Table.Has("load") && generatorEntry.Table.Has("round") &&
			!generatorEntry.Table.Has(workload.LoadBeforeRoundKey) {
			trueValue := config.Value{Kind: config.Literal, Text: "true", Position: generatorEntry.Position}
			generatorEntry.Table = generatorEntry.Table.With(workload.LoadBeforeRoundKey, trueValue)
		}
		return generatorEntry
	}
	if !document.Has("generate") {
		return document
	}
	generators := migrateEntry(document.Get("generate")) // A single [generate] table is its own entry.
	generators.Items = slices.Clone(generators.Items)
	for i, generatorEntry := range generators.Items {
		generators.Items[i] = migrateEntry(generatorEntry)
	}
	return document.With("generate", generators)
}
