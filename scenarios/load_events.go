package scenarios

import (
	"cmp"
	"slices"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
)

// An eventEntry contains the keys of one [[event]] entry.
type eventEntry struct {
	time, commands config.Value
	isInteractive  bool
}

var eventKeys = config.Keys[eventEntry]{
	config.BindKey(config.KeyInfo{Name: "at"},
		config.Value.GetRawValue, func(e *eventEntry) *config.Value { return &e.time }),
	config.BindKey(config.KeyInfo{Name: "do"},
		config.Value.GetRawValue, func(e *eventEntry) *config.Value { return &e.commands }),
	config.BindKey(config.KeyInfo{Name: "live"},
		config.Value.ParseBool, func(e *eventEntry) *bool { return &e.isInteractive }),
}

func (l *loader) readEvents() error {
	eventEntries, err := l.listEntries("event")
	if err != nil {
		return err
	}
	for _, entry := range eventEntries {
		if err := l.readEventEntry(entry.Table); err != nil {
			return entry.Position.WrapError("event", err)
		}
	}
	// References are validated last, because a command may refer to a job that a later entry submits.
	scenario := l.scenario
	for _, event := range scenario.Events {
		if err := scenario.validateJobReference(event.Command); err != nil && !event.IsInteractive {
			return event.Position.WrapError("event: "+event.Spec.Name, err)
		}
	}
	slices.SortStableFunc(scenario.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	l.reportCorrections()
	return nil
}

// readEventEntry appends one Event for each command of the key do, which is one command or a list.
func (l *loader) readEventEntry(table config.Table) error {
	scenario := l.scenario
	entry := eventEntry{time: config.NewString("0")}
	if err := eventKeys.ReadTable(&entry, table); err != nil {
		return err
	}
	eventTime, err := entry.time.ParseTime(scenario.Model.Clock)
	if err != nil {
		return entry.time.Position.WrapError("at", err)
	}
	commandValues := entry.commands.Items
	if len(commandValues) == 0 {
		commandValues = []config.Value{entry.commands}
	}
	for _, commandValue := range commandValues {
		parsedCommand, err := scenario.Model.Commands.Parse(command.ConvertToText(commandValue),
			commandValue.Position, l.newResolver())
		if err != nil {
			return commandValue.Position.WrapError("", err)
		}
		for _, job := range parsedCommand.ListSubmittedJobs() {
			scenario.explicitJobByID[job.ID] = job
		}
		scenario.Events = append(scenario.Events,
			Event{At: eventTime, Command: parsedCommand, IsInteractive: entry.isInteractive})
	}
	return nil
}
