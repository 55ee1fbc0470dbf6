package engine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/ui/export"
)

// ParsePath removes the quotes from a path that was typed at the prompt, and expands a leading "~/".
func ParsePath(pathText string) string {
	if parsedValue, err := config.ParseInlineValue(pathText, config.Position{}); err == nil &&
		parsedValue.Kind == config.String {
		pathText = parsedValue.Text
	}
	if homeDirectory, err := os.UserHomeDir(); err == nil && strings.HasPrefix(pathText, "~/") {
		return filepath.Join(homeDirectory, pathText[2:])
	}
	return pathText
}

func isExistingPath(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// requestOverwrite prompts the user to confirm the replacement of path. confirmedRequest is submitted on confirmation.
func requestOverwrite(c *controller, path string, confirmedRequest Request) {
	question := path + " exists."
	if export.WouldOverwrite(path, []string{c.document.getScenario().Path}) {
		question += " It is the open file, and would lose its comments and layout."
	}
	c.loop.queueNotification(ConfirmationRequired{Question: question + " Replace it?", Request: confirmedRequest})
}

// saveRecording executes the save command.
type saveRecording struct {
	pathText     string
	canOverwrite bool
}

func (r saveRecording) applyToController(c *controller) error {
	path := ParsePath(r.pathText)
	switch extension := filepath.Ext(path); strings.ToLower(extension) {
	case "":
		path += ".toml"
	case ".toml":
	default:
		return fmt.Errorf("a recording's name ends in .toml; for %s, try export", extension)
	}
	if !r.canOverwrite && isExistingPath(path) {
		requestOverwrite(c, path, saveRecording{pathText: r.pathText, canOverwrite: true})
		return nil
	}
	c.loop.watchdog.beginStep(shutdownSaveTimeout)
	defer c.loop.watchdog.beginStep(shutdownStallTimeout)
	if err := c.getSession().SaveRecording(path, c.getSession().Now()); err != nil {
		return err
	}
	statusText := "Saved " + path + "."
	if len(c.document.getScenario().Expectations) > 0 && c.document.hasUserChanges(sim.Never) {
		statusText += " Its expectations were written before your changes, so check may fail it."
	}
	c.postStatus(statusText)
	return nil
}

// An exporter runs exports on background goroutines, one at a time. They read only immutable scenarios.
type exporter struct {
	mutex          sync.Mutex
	pendingExports sync.WaitGroup
}

func (e *exporter) startExport(runExport func()) {
	e.pendingExports.Go(func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		runExport()
	})
}

// exportRun executes the export command.
type exportRun struct {
	pathText     string
	canOverwrite bool
}

func (r exportRun) applyToController(c *controller) error {
	path, scenario := ParsePath(r.pathText), c.document.getScenario()
	if !r.canOverwrite && isExistingPath(path) {
		requestOverwrite(c, path, exportRun{pathText: r.pathText, canOverwrite: true})
		return nil
	}
	commandLine := export.QuoteShellArguments("schedlab", scenario.Name)
	var comparisons []*scenarios.Scenario
	if comparison := c.getSession().Comparison; comparison != nil {
		comparisons = append(comparisons, comparison.Scenario())
		commandLine += ", then :compare " + comparison.Scenario().Policy.String()
	}
	commandLine += ", then :export " + r.pathText
	ctx, inbox, chartOptions := c.loop.ctx, c.loop.inbox, buildChartOptions(c)
	writeFile := func() reportExport {
		var err error
		panicErr := catchPanic(func() {
			err = export.WriteFile(ctx, path, commandLine, chartOptions, scenario, comparisons...)
		})
		return reportExport{path: path, err: cmp.Or(panicErr, err)}
	}
	if !c.loop.config.IsRealTime {
		return writeFile().applyToController(c)
	}
	c.postStatus("Writing " + path + "…")
	c.exporter.startExport(func() { inbox.pushInternalRequest(writeFile()) })
	return nil
}

// reportExport posts the result of an export.
type reportExport struct {
	path string
	err  error
}

func (r reportExport) applyToController(c *controller) error {
	if r.err == nil {
		c.postStatus("Wrote " + r.path + ".")
	}
	return r.err
}
