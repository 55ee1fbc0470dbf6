// Package atomicfile replaces a file only after its new content is completely written.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// defaultPermissions is the mode of a new file, before the umask.
const defaultPermissions = 0o666

// A File is uncommitted output for a path. The content is written to a temporary file in the same directory, so it may
// have any size. A device, a pipe and the process's standard streams cannot be replaced, and are written directly.
type File struct {
	path   string
	output *os.File
	// commitOutput publishes the content. releaseOutput closes the output, and is safe to call after commitOutput.
	commitOutput, releaseOutput func() error
}

// Create opens a File that replaces path on Commit. The caller must call Discard, even after Commit.
func Create(path string) (*File, error) {
	file, err := openOutput(path)
	if err != nil {
		return nil, wrapError(path, err)
	}
	file.path = path
	return file, nil
}

func openOutput(path string) (*File, error) {
	existingInfo, err := os.Stat(path)
	if err != nil {
		return createReplacement(path)
	}
	// A second descriptor would have its own offset, so later output to the stream would overwrite the content.
	if stream := findStandardStream(existingInfo); stream != nil {
		skipClose := func() error { return nil }
		return &File{output: stream, commitOutput: skipClose, releaseOutput: skipClose}, nil
	}
	// Opening the existing file also checks the write permission.
	output, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if !existingInfo.Mode().IsRegular() || strings.HasPrefix(path, "/dev/fd/") {
		return &File{output: output, commitOutput: output.Close, releaseOutput: output.Close}, nil
	}
	_ = output.Close() // nothing was written
	targetPath, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	file, err := createReplacement(targetPath)
	if err == nil {
		_ = file.output.Chmod(existingInfo.Mode().Perm()) // some file systems do not support modes
	}
	return file, err
}

// findStandardStream returns os.Stdout or os.Stderr if it is the file that fileInfo describes, and nil otherwise.
func findStandardStream(fileInfo fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if streamInfo, err := stream.Stat(); err == nil && os.SameFile(fileInfo, streamInfo) {
			return stream
		}
	}
	return nil
}

func (f *File) Write(content []byte) (int, error) {
	byteCount, err := f.output.Write(content)
	return byteCount, wrapError(f.path, err)
}

// Commit replaces the file at the path with the content written so far.
func (f *File) Commit() error { return wrapError(f.path, f.commitOutput()) }

// Discard removes the temporary file. Unless Commit has succeeded, the file at the path is unchanged.
func (f *File) Discard() { _ = f.releaseOutput() }

// WriteAndCommit calls writeContent with a buffered writer, and commits the file if that succeeds.
func (f *File) WriteAndCommit(writeContent func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(f, 1<<16)
	if err := writeContent(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return f.Commit()
}

// WriteFile replaces the file at path with the output of writeContent. After an error, the file is unchanged.
func WriteFile(path string, writeContent func(io.Writer) error) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	return file.WriteAndCommit(writeContent)
}

// wrapError replaces the temporary file's name in err with path, the destination specified by the caller.
func wrapError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
