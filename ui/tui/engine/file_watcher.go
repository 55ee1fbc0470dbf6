package engine

import (
	"errors"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"schedlab/scenarios"
)

// debounceDelay is the time between a file's first change and its reload, in which an editor finishes writing.
const debounceDelay = 80 * time.Millisecond

// A fileWatcher reports changes to a scenario's files. It watches their directories, because editors save by renaming.
type fileWatcher struct {
	// notifier is nil until a scenario has a file.
	notifier *fsnotify.Watcher
	// paths is the set of absolute paths. The engine replaces it, and the watcher's goroutine reads it.
	paths atomic.Pointer[map[string]bool]
}

// watchScenario replaces the watched files by the files that scenario has read. onChange runs on another goroutine.
func (w *fileWatcher) watchScenario(scenario *scenarios.Scenario, onChange func()) error {
	paths := map[string]bool{}
	addPath := func(path string) {
		if targetPath, err := filepath.EvalSymlinks(path); err == nil && path != "" {
			if absolutePath, err := filepath.Abs(targetPath); err == nil {
				paths[absolutePath] = true
			}
		}
	}
	addPath(scenario.Path)
	for _, file := range scenario.ListPolicyFiles() {
		addPath(file.Path)
	}
	w.paths.Store(&paths)
	if w.notifier == nil && len(paths) > 0 {
		notifier, err := fsnotify.NewWatcher()
		if err != nil {
			return err
		}
		w.notifier = notifier
		go w.forwardChanges(onChange)
	}
	var err error
	for path := range paths {
		err = errors.Join(err, w.notifier.Add(filepath.Dir(path)))
	}
	return err
}

// forwardChanges calls onChange once for each burst of changes, until the notifier is closed.
func (w *fileWatcher) forwardChanges(onChange func()) {
	var debounceTimer <-chan time.Time
	for {
		select {
		case event, isOpen := <-w.notifier.Events:
			if !isOpen {
				return
			}
			isModified := event.Has(fsnotify.Write) || event.Has(fsnotify.Create)
			if isModified && (*w.paths.Load())[event.Name] && debounceTimer == nil {
				debounceTimer = time.After(debounceDelay)
			}
		case _, isOpen := <-w.notifier.Errors: // A lost event only skips one reload.
			if !isOpen {
				return
			}
		case <-debounceTimer:
			debounceTimer = nil
			onChange()
		}
	}
}

func (w *fileWatcher) closeNotifier() error {
	if w.notifier == nil {
		return nil
	}
	return w.notifier.Close()
}
