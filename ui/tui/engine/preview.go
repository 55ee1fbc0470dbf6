package engine

import (
	"errors"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/ui/tui/frame"
)

// PreviewCommand runs Text on a clone of the run, and sends PreviewComputed.
// It is skipped if another PreviewCommand directly follows it.
type PreviewCommand struct{ Text string }

func (r PreviewCommand) applyToController(c *controller) error {
	if _, isSuperseded := c.loop.inbox.peekRequest().(PreviewCommand); !isSuperseded {
		c.loop.queueNotification(PreviewComputed{Command: r.Text, Preview: computePreview(&c.document, r.Text)})
	}
	return nil
}

// SubmitForm executes the command Text and sends FormAccepted. If Text is invalid, it sends only PreviewComputed.
type SubmitForm struct{ Text string }

func (r SubmitForm) applyToController(c *controller) error {
	if preview := computePreview(&c.document, r.Text); preview.IsError {
		c.loop.queueNotification(PreviewComputed{Command: r.Text, Preview: preview})
		return nil
	}
	if err := RunCommand(r).applyToController(c); err != nil {
		return err
	}
	c.loop.queueNotification(FormAccepted{})
	return nil
}

// maxPreviewEvents is the number of events that the preview of a command lists.
const maxPreviewEvents = 3

// computePreview describes the effect of commandText. IsError is set only if the command is invalid: a policy error
// is a possible effect of a valid command.
func computePreview(openDocument *document, commandText string) frame.Message {
	var events []sim.Event
	sink := sim.EventFunc(func(event sim.Event) { events = append(events, event) })
	trialRun, parsedCommand, err := openDocument.session.DryRunCommand(openDocument.resolveRelativeTimes(commandText),
		sink)
	if err != nil {
		_, isPolicyError := errors.AsType[*sim.PolicyError](err)
		commandName, _, _ := strings.Cut(commandText, " ")
		return frame.Message{Text: strings.TrimPrefix(err.Error(), commandName+": "), IsError: !isPolicyError}
	}
	if parsedCommand.Spec.Has(command.SubmitsJob) {
		return frame.Message{Text: predictStart(trialRun, parsedCommand.JobID(), events)}
	}
	var descriptions []string
	for _, event := range events[:min(len(events), maxPreviewEvents)] {
		description := summarizeEvent(event, openDocument.getClock())
		if event.Job != nil {
			description = event.Job.ID + " " + description
		}
		descriptions = append(descriptions, description)
	}
	return frame.Message{Text: strings.Join(descriptions, "; ")}
}

// predictStart simulates trialRun until jobID stops waiting, for at most two time slices, and describes the result.
// pastEvents are the events of the job's submission.
func predictStart(trialRun *scenarios.Run, jobID string, pastEvents []sim.Event) string {
	clock, now := trialRun.Scenario.Model.Clock, trialRun.Now()
	outcome := sim.Outcome{Start: sim.Never}
	recordEvent := func(event sim.Event) {
		if event.Job != nil && event.Job.ID == jobID {
			outcome.ApplyEvent(event)
		}
	}
	for _, event := range pastEvents {
		recordEvent(event)
	}
	trialRun.Machine.SetSink(sim.EventFunc(recordEvent))
	waitReason := ""
	if details := trialRun.BuildSnapshot(jobID).Selected; details != nil && details.State == sim.Waiting {
		waitReason = " " + clock.FormatReason(details.Reason).FormatSentence()
	}
	hasTimedOut := replay.StopAfter(2 * timeSlice)
	for outcome.State <= sim.Waiting && trialRun.NextEventTime() != sim.Never && !hasTimedOut() {
		if err := trialRun.Step(); err != nil {
			break
		}
	}
	switch {
	case outcome.Start == now:
		return "It would start now."
	case outcome.Start != sim.Never:
		delay := (outcome.Start - now).FormatApproximate()
		return "It would start at " + clock.Format(outcome.Start) + ", in " + delay + "." + waitReason
	case outcome.State.IsFinal():
		return "It would be " + outcome.State.String() + ": " + clock.FormatReason(outcome.Reason).Text + "."
	}
	return "It would not start by " + clock.Format(trialRun.Now()) + "." + waitReason
}
