package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"schedlab/scenarios/exercise"
	"schedlab/ui/export"
)

const (
	scenarioExtension  = ".toml"
	printableExtension = ".html"
)

// An exerciseOutput is one value of --out or --key.
type exerciseOutput struct {
	path  string
	isKey bool
}

func (o exerciseOutput) getExtension() string { return strings.ToLower(filepath.Ext(o.path)) }

// An exerciseFile is a file to write. Only a printable file has several exercises.
type exerciseFile struct {
	exerciseOutput
	exercises []*exercise.Exercise
	// createsDirectory is set if the file's directory was named by a flag, and may not exist.
	createsDirectory bool
}

func (f *exerciseFlags) listOutputs() []exerciseOutput {
	var outputs []exerciseOutput
	for i, path := range slices.Concat(f.sheetPaths, f.keyPaths) {
		if path != "" {
			outputs = append(outputs, exerciseOutput{path: path, isKey: i >= len(f.sheetPaths)})
		}
	}
	return outputs
}

// validateStudentOutputs rejects a scenario file, which stores only one variant, and a key in a directory of sheets,
// which would be distributed with the sheets.
func (f *exerciseFlags) validateStudentOutputs() error {
	for _, output := range f.listOutputs() {
		if output.getExtension() == scenarioExtension {
			return fmt.Errorf("%s: with --students, each student has a file; name a directory, such as %s",
				output.path, strings.TrimSuffix(output.path, filepath.Ext(output.path))+"s")
		}
		for _, sheetPath := range f.sheetPaths {
			if output.isKey && isWithinDirectory(output.path, sheetPath) {
				return fmt.Errorf("--key %s is within --out %s, so the answers would be distributed with the sheets",
					output.path, sheetPath)
			}
		}
	}
	return nil
}

// isWithinDirectory reports whether path is directory, or is below it.
func isWithinDirectory(path, directory string) bool {
	absolutePath, _ := filepath.Abs(path) // On failure, Rel reports an error.
	absoluteDirectory, _ := filepath.Abs(directory)
	relativePath, err := filepath.Rel(absoluteDirectory, absolutePath)
	return err == nil && filepath.IsLocal(relativePath)
}

// listStudentFiles returns one file with all exercises for each printable output. Any other output is a directory,
// with a scenario and a printable file for each student.
func listStudentFiles(outputs []exerciseOutput, exercises []*exercise.Exercise) []exerciseFile {
	var files []exerciseFile
	for _, output := range outputs {
		if output.getExtension() == printableExtension {
			files = append(files, exerciseFile{exerciseOutput: output, exercises: exercises})
			continue
		}
		for i, generatedExercise := range exercises {
			for _, extension := range []string{scenarioExtension, printableExtension} {
				file := exerciseFile{exerciseOutput: output, exercises: exercises[i : i+1], createsDirectory: true}
				file.path = filepath.Join(output.path, generatedExercise.Student.Variant+extension)
				files = append(files, file)
			}
		}
	}
	return files
}

// renderContent returns the text of f, in the format that its extension selects.
func (f exerciseFile) renderContent(ctx context.Context) (string, error) {
	switch extension := f.getExtension(); {
	case extension == printableExtension:
		var document strings.Builder
		err := export.WriteExerciseHTML(ctx, &document, f.isKey, f.exercises...)
		return document.String(), err
	case extension != scenarioExtension && extension != "":
		return "", fmt.Errorf("cannot write %s: the name must end in .toml, or in .html for printing", f.path)
	case f.isKey:
		return f.exercises[0].FormatAnswerKey(ctx)
	}
	return f.exercises[0].FormatQuestionSheet(), nil
}

// writeExerciseFiles writes files only if all can be rendered and none would replace different content.
func writeExerciseFiles(ctx context.Context, files []exerciseFile) error {
	contents, isListed := make([]string, len(files)), map[string]bool{}
	for i, file := range files {
		if isListed[filepath.Clean(file.path)] {
			return fmt.Errorf("cannot write %s: the path is given for two outputs", file.path)
		}
		isListed[filepath.Clean(file.path)] = true
		var err error
		if contents[i], err = file.renderContent(ctx); err != nil {
			return err
		}
		if err := checkNoOverwrite(file.path, contents[i]); err != nil {
			return err
		}
	}
	// A batch is committed atomically. Its size bounds the number of open files.
	const batchSize = 16
	for startIndex := 0; startIndex < len(files); startIndex += batchSize {
		endIndex := min(startIndex+batchSize, len(files))
		if err := commitExerciseFiles(ctx, files[startIndex:endIndex], contents[startIndex:endIndex]); err != nil {
			return err
		}
	}
	return nil
}

func commitExerciseFiles(ctx context.Context, files []exerciseFile, contents []string) error {
	var targets []export.Target
	var writers []export.WriteFunc
	for i, file := range files {
		if file.createsDirectory {
			if err := os.MkdirAll(filepath.Dir(file.path), 0o777); err != nil {
				return err
			}
		}
		targets = append(targets, export.Target{Path: file.path, Extension: file.getExtension()})
		writers = append(writers, newTextWriter(contents[i]))
	}
	pendingFiles, err := export.CreatePendingFiles(files[0].exercises[0].Scenario, targets...)
	if err != nil {
		return err
	}
	defer pendingFiles.Discard()
	return pendingFiles.WriteAndCommit(ctx, writers...)
}

// checkNoOverwrite returns an error if path exists and differs from content. This prevents the loss of a completed
// answer sheet, or of the key of a distributed sheet.
func checkNoOverwrite(path, content string) error {
	if fileInfo, err := os.Stat(path); err == nil && fileInfo.Mode().IsRegular() && fileInfo.Size() > 0 {
		if existingContent, _ := os.ReadFile(path); string(existingContent) != content {
			return fmt.Errorf("%s exists, and was not overwritten; remove it, or choose another name", path)
		}
	}
	return nil
}
