package replay

import (
	"bufio"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"schedlab/internal/atomicfile"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/trace"
	"schedlab/sim"
	"schedlab/sim/format"
)

// unmodifiedPrefix is the file name prefix of a saved session that has no edits.
const unmodifiedPrefix = "viewed-"

// GetStateDirectory returns the directory of autosaves: schedlab under $XDG_STATE_HOME, or under ~/.local/state.
func GetStateDirectory() (string, error) {
	if directory := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(directory) {
		return filepath.Join(directory, "schedlab"), nil
	}
	homeDirectory, err := os.UserHomeDir()
	return filepath.Join(homeDirectory, ".local", "state", "schedlab"), err
}

func createStateDirectory() (string, error) {
	directory, err := GetStateDirectory()
	if err != nil {
		return "", err
	}
	return directory, os.MkdirAll(directory, 0o700)
}

func generateUniqueName() string {
	return fmt.Sprintf("%s-%d", time.Now().Format("20060102-150405.000"), os.Getpid())
}

// SpoolInput copies a trace from input to the state directory, where recordings can refer to it, and returns its path.
func SpoolInput(input io.Reader) (path string, err error) {
	directory, err := createStateDirectory()
	if err != nil {
		return "", err
	}
	path = filepath.Join(directory, "stdin-"+generateUniqueName())
	return path, atomicfile.WriteFile(path, func(writer io.Writer) error {
		// Copying MaxFileBytes + 1 bytes causes the trace reader to reject oversized input.
		_, err := io.Copy(writer, io.LimitReader(input, trace.MaxFileBytes+1))
		return err
	})
}

// An Autosave writes the recording of one session to the state directory. The zero value is ready to use.
type Autosave struct{ path string }

// SaveSession writes a recording of session that opens at openTime. settings are the overrides with which its scenario
// was opened, and attempts is Recording.Attempts. An edited session has its own file, which is never deleted. Unedited
// sessions share one file per scenario title, so that they do not accumulate.
func (a *Autosave) SaveSession(
	session *Session, openTime sim.Time, settings []scenarios.Setting, attempts config.Value,
) error {
	directory, err := createStateDirectory()
	if err != nil {
		return err
	}
	if a.path == "" && len(session.undoStack)+len(session.redoStack) > 0 {
		a.path = filepath.Join(directory, generateUniqueName()+".toml")
	}
	path := a.path
	if path == "" {
		hash := fnv.New32()
		_, _ = hash.Write([]byte(session.Scenario().Title)) // hash.Hash.Write never returns an error
		path = filepath.Join(directory, fmt.Sprintf("%s%08x.toml", unmodifiedPrefix, hash.Sum32()))
	}
	metadata := encodeOrigin(session.Scenario(), settings)
	if attempts.Kind != config.Missing {
		metadata = metadata.With("attempts", attempts)
	}
	return session.writeRecording(path, openTime, metadata)
}

// A SavedSession is a recording in the state directory.
type SavedSession struct {
	Path    string
	ModTime time.Time
	// IsModified is true if the session was edited, for example by a command.
	IsModified bool
}

// ListSavedSessions returns the saved sessions, newest first. It returns an error if there are none.
func ListSavedSessions() ([]SavedSession, error) {
	directory, err := GetStateDirectory()
	if err != nil {
		return nil, err
	}
	dirEntries, _ := os.ReadDir(directory) // an unreadable or missing directory has no sessions
	var sessions []SavedSession
	for _, dirEntry := range dirEntries {
		fileName := dirEntry.Name()
		if fileInfo, err := dirEntry.Info(); err == nil && filepath.Ext(fileName) == ".toml" && fileName[0] != '.' {
			sessions = append(sessions, SavedSession{
				Path:       filepath.Join(directory, fileName),
				ModTime:    fileInfo.ModTime(),
				IsModified: !strings.HasPrefix(fileName, unmodifiedPrefix),
			})
		}
	}
	if len(sessions) == 0 {
		return nil, errors.New("there is no saved session in " + directory)
	}
	slices.SortFunc(sessions, func(a, b SavedSession) int { return b.ModTime.Compare(a.ModTime) })
	return sessions, nil
}

// ReadTitle returns the title key from the lines before the file's first table header, or "" if it cannot be read.
func (s SavedSession) ReadTitle() string {
	file, err := os.Open(s.Path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // the file is read-only
	for scanner := bufio.NewScanner(file); scanner.Scan() && !strings.HasPrefix(scanner.Text(), "["); {
		if document, err := config.ParseTOML(scanner.Bytes(), nil); err == nil && document.Table.Has("title") {
			return format.SanitizeText(document.Table.Get("title").Text)
		}
	}
	return ""
}
