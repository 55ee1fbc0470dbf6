package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
)

// encodeOrigin returns the [recording] keys that ResumeSession requires to reopen scenario with settings.
func encodeOrigin(scenario *scenarios.Scenario, settings []scenarios.Setting) config.Table {
	workingDirectory, err := os.Getwd()
	if err != nil {
		return nil
	}
	arguments := config.Value{Kind: config.List, Items: []config.Value{config.NewString(scenario.Name)}}
	for _, setting := range settings {
		arguments.Items = append(arguments.Items, config.NewString(setting.Key+"="+setting.Value))
	}
	return config.Table{{Key: "folder", Value: config.NewString(workingDirectory)}, {Key: "opened", Value: arguments}}
}

// ResumeSession reopens the source files of an autosaved session, so that later edits to those files apply. It returns
// the reopened scenario and all the settings that produce it. If savedScenario is not an autosave, it returns its
// arguments. If the source files cannot be opened, it returns a copy of savedScenario with a notice.
func ResumeSession(
	savedScenario *scenarios.Scenario, settings []scenarios.Setting,
) (*scenarios.Scenario, []scenarios.Setting) {
	stateDirectory, _ := GetStateDirectory()
	if len(savedScenario.Recording.OpenArguments) == 0 || filepath.Dir(savedScenario.Path) != stateDirectory {
		return savedScenario, settings
	}
	// A built-in lesson cannot be edited, and its definition may differ between releases.
	if savedScenario.Recording.Format < scenarios.Format &&
		scenarios.IsLesson(savedScenario.Recording.OpenArguments[0]) {
		return savedScenario, settings
	}
	reopenedScenario, allSettings, err := reopenSources(savedScenario, settings)
	if err != nil {
		notice := fmt.Sprintf("opened the saved copy of the session, which will not follow edits: %v", err)
		scenarioWithNotice := *savedScenario
		scenarioWithNotice.Notices = append(slices.Clone(savedScenario.Notices), notice)
		return &scenarioWithNotice, settings
	}
	reopenedScenario.Recording = savedScenario.Recording
	return reopenedScenario, allSettings
}

// reopenSources opens the original scenario of savedScenario, with its original settings followed by overrides, and
// reapplies the interactive commands of savedScenario.
func reopenSources(
	savedScenario *scenarios.Scenario, overrides []scenarios.Setting,
) (*scenarios.Scenario, []scenarios.Setting, error) {
	origin := savedScenario.Recording
	if workingDirectory, _ := os.Getwd(); workingDirectory != origin.Directory {
		return nil, nil, fmt.Errorf("it was started in another working directory, %s", origin.Directory)
	}
	var settings []scenarios.Setting
	for _, settingText := range origin.OpenArguments[1:] {
		setting, err := scenarios.ParseSetting(settingText, "--set")
		if err != nil {
			return nil, nil, err
		}
		settings = append(settings, setting)
	}
	if origin.Format < scenarios.Format {
		// Apply the same migrations to the sources as to the session. Later saves preserve this setting.
		version := strconv.Itoa(origin.Format)
		settings = append(settings, scenarios.Setting{Key: "format", Value: version, Source: "--resume"})
	}
	settings = append(settings, overrides...)
	reopenedScenario, err := scenarios.Open(origin.OpenArguments[0], savedScenario.Registry, settings...)
	if err != nil {
		return nil, nil, err
	}
	reopenedScenario, err = reapplyCommands(reopenedScenario.WithFirstInteractiveEvents(0),
		savedScenario.ListInteractiveEvents())
	return reopenedScenario, settings, err
}
