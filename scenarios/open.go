package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/policies"
	"schedlab/scenarios/config"
	"schedlab/scenarios/lessons"
	"schedlab/scenarios/trace"
)

// MaxFileSize is the maximum size in bytes of a scenario file. A larger list of jobs belongs in a trace.
const MaxFileSize = 16 << 20

// policySettingPrefix is the key prefix of a Setting that sets a parameter of the policy.
const policySettingPrefix = "policy."

// A Setting overrides one key of a scenario.
type Setting struct {
	// Key is a path such as "generate.0.load", or "policy.depth" for a parameter of the policy.
	Key, Value string
	// Source identifies the origin of the setting in error messages, such as "--set".
	Source string
}

func (s Setting) getPosition() config.Position {
	return config.Position{Source: &config.Source{Name: s.Source}}
}

// ParseSetting parses settingText, which has the form KEY=VALUE. source is used in error messages.
func ParseSetting(settingText, source string) (Setting, error) {
	key, valueText, hasValue := strings.Cut(settingText, "=")
	if !hasValue || strings.TrimSpace(key) == "" {
		return Setting{}, fmt.Errorf("%s: %q is not KEY=VALUE, as in machine.nodes=64", source, settingText)
	}
	return Setting{Key: strings.TrimSpace(key), Value: strings.TrimSpace(valueText), Source: source}, nil
}

// IsTrace reports whether Open treats scenarioName as a trace, rather than as a scenario file or a lesson.
func IsTrace(scenarioName string) bool {
	fileInfo, err := os.Stat(scenarioName)
	return scenarioName == trace.StdinPath || err == nil && !fileInfo.IsDir() &&
		!strings.EqualFold(filepath.Ext(scenarioName), ".toml")
}

// IsLesson reports whether Open treats scenarioName as a lesson. A file takes precedence over a lesson of the same
// name.
func IsLesson(scenarioName string) bool {
	fileInfo, err := os.Stat(scenarioName)
	_, exists := lessons.Find(scenarioName)
	return exists && (err != nil || fileInfo.IsDir())
}

// Open loads scenarioName, which is a scenario file, a trace file or a lesson, and applies settings.
func Open(scenarioName string, registry policies.Registry, settings ...Setting) (*Scenario, error) {
	if IsLesson(scenarioName) {
		lesson, _ := lessons.Find(scenarioName)
		return Parse(lesson.Text(), config.Source{Name: lesson.Name}, registry, settings...)
	}
	fileInfo, err := os.Stat(scenarioName)
	switch {
	case scenarioName == trace.StdinPath:
	case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(scenarioName, `./\`):
		lessonErr := suggest.NewUnknownNameError("lesson", scenarioName, lessons.ListNames())
		return nil, fmt.Errorf("there is no file %q, and it is an %w", scenarioName, lessonErr)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file", scenarioName)
	case err != nil:
		return nil, err
	case fileInfo.IsDir():
		return nil, fmt.Errorf("%s is a directory; name a scenario or a trace in it", scenarioName)
	}
	if IsTrace(scenarioName) {
		return Origin{Name: scenarioName, Document: newTraceDocument(scenarioName),
			Registry: registry}.loadWithSettings(settings)
	}
	document, err := ReadDocument(scenarioName)
	if err != nil {
		return nil, err
	}
	return Origin{Name: scenarioName, Path: scenarioName, Document: document,
		Registry: registry}.loadWithSettings(settings)
}

// newTraceDocument returns a document that sets only trace.file, to path.
func newTraceDocument(path string) config.Value {
	pathValue := config.NewString(path)
	pathValue.Position.Source = &config.Source{Name: path}
	// WithPath cannot fail on an empty document.
	document, _ := config.Value{}.WithPath([]string{"trace", "file"}, pathValue)
	return document
}

// ReadDocument parses the scenario file at path without validating its keys.
func ReadDocument(path string) (config.Value, error) {
	scenarioText, err := ReadTextFile(path, MaxFileSize)
	if err != nil {
		return config.Value{}, err
	}
	return parseDocument(scenarioText, config.Source{Name: path, Dir: filepath.Dir(path)})
}

func parseDocument(scenarioText string, source config.Source) (config.Value, error) {
	if strings.ContainsRune(scenarioText, 0) {
		return config.Value{}, fmt.Errorf("%s: the file is binary; a scenario must be TOML text", source.Name)
	}
	return config.ParseTOML([]byte(scenarioText), &source)
}

// Parse loads a scenario from scenarioText, and applies settings.
func Parse(
	scenarioText string, source config.Source, registry policies.Registry, settings ...Setting,
) (*Scenario, error) {
	document, err := parseDocument(scenarioText, source)
	if err != nil {
		return nil, err
	}
	if len(document.Table)+len(settings) == 0 {
		return nil, fmt.Errorf("%s: the scenario is empty; set at least nodes = 16 under [machine]", source.Name)
	}
	return Origin{Name: source.Name, Document: document, Registry: registry}.loadWithSettings(settings)
}

// WithSettings reloads the scenario's document with additional settings. It reuses the files that were already read.
func (s *Scenario) WithSettings(settings ...Setting) (*Scenario, error) {
	return s.loadWithSettings(settings)
}

// WithDocument loads document with the registry and the file cache of s.
func (s *Scenario) WithDocument(document config.Value) (*Scenario, error) {
	origin := s.Origin
	origin.Document = document
	return loadScenario(origin, nil)
}

func (o Origin) loadWithSettings(settings []Setting) (*Scenario, error) {
	if o.documentBeforeSettings.Kind == config.Missing {
		o.documentBeforeSettings = o.Document
	}
	var policySettings []Setting
	for _, setting := range settings {
		if strings.HasPrefix(strings.ToLower(setting.Key), policySettingPrefix) {
			policySettings = append(policySettings, setting)
			continue
		}
		position := setting.getPosition()
		settingValue, err := config.ParseInlineValue(setting.Value, position)
		if err == nil {
			o.Document, err = o.Document.WithPath(strings.Split(setting.Key, "."), settingValue)
		}
		if err != nil {
			return nil, position.WrapError(setting.Key, err)
		}
	}
	return loadScenario(o, policySettings)
}
