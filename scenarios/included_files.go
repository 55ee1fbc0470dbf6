package scenarios

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"schedlab/internal/textenc"
	"schedlab/policies/spec"
	"schedlab/scenarios/config"
)

// newFileEnv returns the spec.Env that reads the files referenced by the scenario at position.
func (r resolver) newFileEnv(position config.Position) spec.Env {
	scenario := r.scenario
	embeddedFiles := scenario.Document.Table.Get("files").Table
	return spec.Env{
		ReportNotice:        r.reportNotice,
		ReplaceEmbeddedFile: scenario.files.replaceEmbeddedText,
		ReadFile: func(fileName string) (string, error) {
			return scenario.files.readPolicyFile(fileName, position, embeddedFiles)
		},
		ReadIncludedFiles: func(fileName, pattern string) ([]spec.File, error) {
			if diskPath := scenario.files.listPolicyFiles(false)[fileName].Path; diskPath != "" {
				return readIncludedFiles(filepath.Dir(diskPath), filepath.Dir(fileName), pattern)
			}
			// A file in the [files] table can include only other files in that table.
			includedName := path.Join(path.Dir(fileName), pattern)
			if embeddedValue := embeddedFiles.Get(includedName); embeddedValue.Kind == config.String {
				return []spec.File{{Name: includedName, Text: embeddedValue.Text}}, nil
			}
			return nil, fmt.Errorf("%s is not in the scenario's [files] table", pattern)
		},
	}
}

// readIncludedFiles reads the files under directory that match pattern, and reports their names under displayDirectory.
// Paths and symbolic links cannot escape directory, so an untrusted file cannot read files outside it.
func readIncludedFiles(directory, displayDirectory, pattern string) ([]spec.File, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // The directory is only read.
	// A site's files are often copied from /etc/slurm, so an absolute path matches by its longest existing suffix.
	relativePattern := path.Clean(filepath.ToSlash(pattern))
	fileNames, _ := fs.Glob(root.FS(), relativePattern) // An invalid pattern matches nothing.
	for hasParent := path.IsAbs(relativePattern); hasParent && len(fileNames) == 0; {
		_, relativePattern, hasParent = strings.Cut(relativePattern, "/")
		fileNames, _ = fs.Glob(root.FS(), relativePattern)
	}
	if len(fileNames) == 0 && (!strings.Contains(pattern, "*") || !filepath.IsLocal(pattern)) {
		return nil, fmt.Errorf("%s is not a file within the directory of the slurm.conf; copy it there", pattern)
	}
	files := make([]spec.File, len(fileNames))
	for i, fileName := range fileNames {
		files[i].Name = filepath.Join(displayDirectory, fileName)
		if files[i].Text, err = readRootFile(root, fileName); err != nil {
			return nil, fmt.Errorf("%s: %w", fileName, err)
		}
	}
	return files, nil
}

func readRootFile(root *os.Root, fileName string) (string, error) {
	switch fileInfo, err := root.Stat(fileName); {
	case err != nil:
		return "", errors.New("it is not a file within the directory of the slurm.conf")
	case !fileInfo.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case fileInfo.Size() > MaxPolicyFileSize:
		return "", newFileSizeError("it", MaxPolicyFileSize)
	}
	file, err := root.Open(fileName)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // The file is read-only.
	content, err := io.ReadAll(textenc.NewReader(io.LimitReader(file, MaxPolicyFileSize)))
	return string(content), err
}
