package scenarios

import (
	"regexp"

	"schedlab/scenarios/config"
)

// An ExerciseInfo is the [exercise] table, which marks a scenario as a question sheet or an answer key.
type ExerciseInfo struct {
	// Student is the name of the student. Variant is equal in that student's sheet and key. Both may be empty.
	Student, Variant string
}

// ExerciseKeys declares the keys of the [exercise] table.
var ExerciseKeys = config.Keys[ExerciseInfo]{
	config.BindKey(config.KeyInfo{Name: "student", Help: "the name of the student"},
		readDisplayText, func(info *ExerciseInfo) *string { return &info.Student }),
	config.BindKey(config.KeyInfo{Name: "variant", Help: "the identifier that pairs a student's sheet with its key"},
		readDisplayText, func(info *ExerciseInfo) *string { return &info.Variant }),
}

// untaggedSheetTitle matches the title of a sheet that was generated before the [exercise] table existed.
var untaggedSheetTitle = regexp.MustCompile(`^Exercise \d+$`)

func readExerciseInfo(scenario *Scenario, table config.Value) error {
	scenario.Exercise = &ExerciseInfo{}
	return ExerciseKeys.ReadValue(scenario.Exercise, "", table)
}

// applyExerciseConventions makes the clock of an exercise unitless if no job's time has a unit, so that messages
// format times as the sheet's questions do.
func (l *loader) applyExerciseConventions() error {
	scenario := l.scenario
	if scenario.Exercise == nil && scenario.Document.Table.Has("expect") &&
		untaggedSheetTitle.MatchString(scenario.Title) {
		scenario.Exercise = &ExerciseInfo{}
	}
	clock := &scenario.Model.Clock
	if scenario.Exercise != nil && !clock.HasDates() && scenario.Trace == nil {
		clock.IsUnitless = !hasTimeUnit(l.getValue("job")) && !hasTimeUnit(l.getValue("generate")) &&
			!hasTimeUnit(l.getValue("class"))
	}
	return nil
}
