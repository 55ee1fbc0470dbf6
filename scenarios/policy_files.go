package scenarios

import (
	"cmp"
	"maps"
	"slices"

	"schedlab/scenarios/config"
)

// MaxPolicyFileSize is the maximum size in bytes of a file that a policy reads.
const MaxPolicyFileSize = 1 << 20

// A PolicyFile is a text file that a policy reads, such as a Starlark script.
type PolicyFile struct {
	// Path is the file's location, or empty if the text is from the [files] table.
	Path string
	Text string
	// embeddedText, if not empty, replaces Text in a recording.
	embeddedText string
}

// ListPolicyFiles returns the files read by the policies of this scenario, or of any scenario loaded from the same
// origin. The keys are the file names as the policies referenced them.
func (o Origin) ListPolicyFiles() map[string]PolicyFile {
	return o.files.listPolicyFiles(false)
}

// ListUsedPolicyFiles is ListPolicyFiles without the files that were read only under other settings.
func (o Origin) ListUsedPolicyFiles() map[string]PolicyFile {
	return o.files.listPolicyFiles(true)
}

// EmbedPolicyFiles returns document with the result of ListPolicyFiles added to its [files] table.
func (o Origin) EmbedPolicyFiles(document config.Table) config.Table {
	fileByName := o.ListPolicyFiles()
	for _, fileName := range slices.Sorted(maps.Keys(fileByName)) {
		file := fileByName[fileName]
		field := config.Field{Key: fileName, Value: config.NewString(cmp.Or(file.embeddedText, file.Text))}
		document = document.With("files", append(slices.Clip(document.Get("files").Table), field).ConvertToValue())
	}
	return document
}

// validateEmbeddedFiles validates the [files] table.
func validateEmbeddedFiles(_ *Scenario, filesValue config.Value) error {
	fields, err := filesValue.ParseTable()
	for _, field := range fields {
		position := field.Value.Position
		switch {
		case field.Value.Kind != config.String:
			return position.Errorf(`%q must be a file's text, under its name in quotes, as in "mine.star" = '...'`,
				field.Key)
		case len(field.Value.Text) > MaxPolicyFileSize:
			return position.WrapError("", newFileSizeError(field.Key, MaxPolicyFileSize))
		}
	}
	return err
}
