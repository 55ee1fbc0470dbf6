package engine

import (
	"fmt"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/format"
)

// RunCommand executes Text as a prompt command. An invalid command has no effect.
type RunCommand struct{ Text string }

func (r RunCommand) applyToController(c *controller) error {
	parsedCommand, err := c.document.getScenario().SplitCommand(r.Text)
	if err == nil && parsedCommand.Spec.Operand == command.OperandPolicy {
		// Only the user's keys reach this request. The commands of a scenario or a recording do not.
		c.document.getScenario().Registry.AuthorizeProgram(parsedCommand.Arguments)
	}
	switch {
	case err != nil:
		return err
	case parsedCommand.Spec.Has(command.Transient):
		parsedCommand, err = c.document.getScenario().ParseCommand(r.Text)
		if err != nil {
			return err
		}
		return runTypedDisplayCommand(c, parsedCommand.Effect)
	case parsedCommand.Spec.Scope != command.ScopePrompt:
		return runRecordedCommand(c, r.Text)
	}
	if err := parsedCommand.CheckUsage(); err != nil {
		return err
	}
	return runPromptCommand(c, parsedCommand)
}

// runPromptCommand executes a command with command.ScopePrompt.
func runPromptCommand(c *controller, parsedCommand command.Command) error {
	switch parsedCommand.Spec.Request {
	case command.RequestGoto:
		targetTime, err := c.document.parseTime(parsedCommand.Arguments)
		if err != nil {
			return err
		}
		c.seekAsPlayback(targetTime)
	case command.RequestFind:
		return findJob(c, parsedCommand.Arguments)
	case command.RequestFilter:
		if err := setFilter(c, parsedCommand.Arguments); err != nil {
			return fmt.Errorf("filter: %w", err)
		}
	case command.RequestSort:
		return setSort(c, parsedCommand.Arguments)
	case command.RequestRestart:
		restartSession := func() error { return c.getSession().RestartWithPolicy(parsedCommand.Arguments) }
		return rerunFromStart(c, "Restarted under "+parsedCommand.Arguments, restartSession)
	case command.RequestAnswer:
		return answerQuestion(c, parsedCommand.Arguments)
	case command.RequestBreak:
		return setBreakpoint(c, parsedCommand.Arguments)
	case command.RequestPrint:
		return printExpression(c, parsedCommand.Arguments)
	case command.RequestDisplay:
		return addWatch(c, parsedCommand.Arguments)
	case command.RequestUndo:
		return switchRevision(c, "Undone: ", c.getSession().Undo)
	case command.RequestRedo:
		return switchRevision(c, "Redone: ", c.getSession().Redo)
	case command.RequestOpen:
		return openFile(c, parsedCommand.Arguments)
	case command.RequestSave:
		return saveRecording{pathText: parsedCommand.Arguments}.applyToController(c)
	case command.RequestExport:
		return exportRun{pathText: parsedCommand.Arguments}.applyToController(c)
	case command.RequestQuit:
		c.loop.queueNotification(QuitRequested{})
	}
	return nil
}

// runRecordedCommand adds the command commandText to the scenario at the current time.
func runRecordedCommand(c *controller, commandText string) error {
	now, clock := c.getSession().Now(), c.document.getClock()
	previousCount := len(c.document.getScenario().ListInteractiveEvents())
	event, err := c.getSession().ExecuteCommand(c.document.resolveRelativeTimes(commandText))
	if err != nil {
		return err
	}
	statusText := "At " + clock.Format(now) + ": " + event.String() + "."
	if event.Spec.Has(command.SubmitsJob) {
		c.selection.selectFromScenario(c.document.getScenario(), event.JobID())
		if outcome := c.getMainState().outcome; outcome.State == sim.Rejected {
			statusText += " It is rejected: " + clock.FormatReason(outcome.Reason).Text + "."
		}
	}
	if droppedCount := previousCount + 1 - len(c.document.getScenario().ListInteractiveEvents()); droppedCount > 0 {
		statusText += " This is a new branch, without your " + format.FormatCount(droppedCount, "later command") +
			"; u undoes it."
		c.document.autosave = replay.Autosave{} // The autosave file of the previous branch is preserved.
	}
	switch runErr := c.document.findRunError(); {
	case isCue(event):
		c.runCue(event)
	case runErr != nil:
		c.postError(runErr)
	default:
		c.postStatus(statusText)
	}
	c.handleScenarioChange(now)
	return nil
}

// switchRevision calls undoOrRedo, and seeks to the time of the affected change.
func switchRevision(c *controller, messagePrefix string, undoOrRedo func() (string, sim.Time, error)) error {
	description, changeTime, err := undoOrRedo()
	if err != nil {
		return err
	}
	if _, isFound := c.document.getScenario().FindJob(c.selection.jobID); !isFound {
		c.selection.selectID("", 0)
	}
	c.postStatus(messagePrefix + description + ".")
	c.handleScenarioChange(changeTime)
	c.jumpTo(changeTime)
	return nil
}

// FormatUnavailableCommand returns the message for an action whose command, commandName, the machine does not support.
func FormatUnavailableCommand(commandName string) string {
	return "This machine model has no " + commandName + " command."
}

// CancelSelectedJob runs the cancel command on the selected job.
type CancelSelectedJob struct{}

func (CancelSelectedJob) applyToController(c *controller) error {
	if c.selection.jobID == "" {
		c.postStatus(NoSelectionMessage)
		return nil
	}
	return runRecordedCommand(c, "cancel "+config.NewString(c.selection.jobID).FormatInline())
}

// ToggleHold releases the selected job if it is held, and otherwise holds it.
type ToggleHold struct{}

func (ToggleHold) applyToController(c *controller) error {
	if _, isAvailable := c.document.getScenario().FindCommand("hold"); !isAvailable {
		c.postStatus(FormatUnavailableCommand("hold"))
		return nil
	}
	if c.selection.jobID == "" {
		c.postStatus(NoSelectionMessage)
		return nil
	}
	quotedID := config.NewString(c.selection.jobID).FormatInline()
	if _, _, err := c.getSession().DryRunCommand("release "+quotedID, nil); err == nil {
		return runRecordedCommand(c, "release "+quotedID)
	}
	return runRecordedCommand(c, "hold "+quotedID)
}
