package engine

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/scenarios/quiz"
	"schedlab/sim"
)

// narration is the state of the scenario's cues. A cue is an event with command.ScopePresentation.
type narration struct {
	// pendingCues are the cues at the current time that have not run yet.
	pendingCues []scenarios.Event
	caption     string
	// question is the zero value unless a question is open. Its Answer is nil if it is not checked.
	question quiz.Question
	// verdict is the verdict of the question that caption explains, or the zero value.
	verdict quiz.Verdict
	// shownAt is the time of the caption or the question.
	shownAt sim.Time
	// reflectsUserChanges is set if the user has entered the text, or the simulator has generated it.
	reflectsUserChanges bool
	// selectionRevision is the selection's revision when the question opened. A later selection is the user's answer.
	selectionRevision int
	// readingDelay is the remaining wall-clock time for which playback waits.
	readingDelay time.Duration
}

// pauseDelay is the readingDelay of a pause, and the extra delay of a question, in unattended mode.
const pauseDelay = 2 * time.Second

func isCue(event scenarios.Event) bool { return event.Spec.Scope == command.ScopePresentation }

func isQuestion(event scenarios.Event) bool { return event.Spec.Has(command.HidesDecisions) }

func hasNarrationText(event scenarios.Event) bool { return event.Spec.Has(command.Narrates) }

func (n *narration) isQuestionOpen() bool { return n.question.Text != "" }

// hidesDecisions reports whether a question is open or pending at the current time.
func (n *narration) hidesDecisions() bool {
	return n.isQuestionOpen() || slices.ContainsFunc(n.pendingCues, isQuestion)
}

// splitEvents returns the events of scenario before splitTime, and the remaining events.
func splitEvents(scenario *scenarios.Scenario, splitTime sim.Time) (earlierEvents, remainingEvents []scenarios.Event) {
	events := scenario.Events
	splitIndex := sort.Search(len(events), func(i int) bool { return events[i].At >= splitTime })
	return events[:splitIndex], events[splitIndex:]
}

// findNextCueTime returns the time of the first cue after now, or sim.Never.
func findNextCueTime(scenario *scenarios.Scenario, now sim.Time) sim.Time {
	_, laterEvents := splitEvents(scenario, now+1)
	if cueIndex := slices.IndexFunc(laterEvents, isCue); cueIndex >= 0 {
		return laterEvents[cueIndex].At
	}
	return sim.Never
}

func estimateReadingTime(captionText string) time.Duration {
	return 1500*time.Millisecond + time.Duration(min(len(captionText), 400))*45*time.Millisecond
}

// startCues loads the cues at the current time, and runs the first group of them.
func (c *controller) startCues() {
	now := c.getSession().Now()
	c.narration.pendingCues = nil
	c.narration.question = quiz.Question{}
	_, events := splitEvents(c.document.getScenario(), now)
	for _, event := range events {
		if event.At > now {
			break
		}
		if isCue(event) {
			c.narration.pendingCues = append(c.narration.pendingCues, event)
		}
	}
	c.runPendingCues()
}

// runPendingCues runs cues up to and including the next cue with text. If that cue is the last caption at the current
// time, it also runs the remaining cues.
func (c *controller) runPendingCues() {
	narrationState := &c.narration
	hasShownText := false
	for len(narrationState.pendingCues) > 0 {
		if hasShownText && (narrationState.isQuestionOpen() ||
			slices.ContainsFunc(narrationState.pendingCues, hasNarrationText)) {
			return
		}
		hasShownText = hasShownText || hasNarrationText(narrationState.pendingCues[0])
		c.runNextCue()
	}
}

// runNextCue removes the first pending cue before it runs it, because a cancelled cue resets the narration.
func (c *controller) runNextCue() {
	cue := c.narration.pendingCues[0]
	c.narration.pendingCues = c.narration.pendingCues[1:]
	c.runCue(cue)
}

func (c *controller) runCue(cue scenarios.Event) {
	narrationState := &c.narration
	switch effect := cue.Effect.(type) {
	case command.ShowCaption:
		c.narration.startNarrationText(cue)
		c.reportCaption(effect.Text)
		narrationState.caption = effect.Text
	case command.AskQuestion:
		c.narration.startNarrationText(cue)
		narrationState.question, _ = quiz.ConvertEvent(cue)
		c.reportCaption(formatQuestion(narrationState.question))
		narrationState.readingDelay += pauseDelay
		narrationState.selectionRevision = c.selection.revision
		c.playback.isPlaying = c.playback.isPlaying && c.loop.config.IsUnattended
	case command.Pause:
		narrationState.readingDelay = max(narrationState.readingDelay, pauseDelay)
		c.playback.isPlaying = c.playback.isPlaying && c.loop.config.IsUnattended
	default:
		c.postError(c.applyDisplayEffect(effect))
	}
}

// startNarrationText clears the previous caption and verdict, for the text of cue.
func (n *narration) startNarrationText(cue scenarios.Event) {
	n.caption, n.verdict = "", quiz.Verdict{}
	n.shownAt = cue.At
	n.reflectsUserChanges = cue.IsInteractive
	n.readingDelay = estimateReadingTime(cue.GetNarrationText())
}

// reportCaption sends CaptionShown, with the lines of captionText aligned after the current time.
func (c *controller) reportCaption(captionText string) {
	prefix := c.document.getClock().Format(c.getSession().Now()) + "  "
	indentation := strings.Repeat(" ", len(prefix))
	c.loop.queueNotification(CaptionShown{Text: prefix + strings.ReplaceAll(captionText, "\n", "\n"+indentation)})
}

// formatQuestion returns the text of question, followed by a line with its choices, if any.
func formatQuestion(question quiz.Question) string {
	if question.Answer == nil || question.Answer.Choices == nil {
		return "? " + question.Text
	}
	numberedChoices := make([]string, len(question.Answer.Choices))
	for choiceIndex, choice := range question.Answer.Choices {
		numberedChoices[choiceIndex] = fmt.Sprintf("(%d) %s", choiceIndex+1, choice)
	}
	return "? " + question.Text + "\n  " + strings.Join(numberedChoices, "  ")
}

// restoreCaption resets the narration after a seek, to the last caption at or before the current time.
func (c *controller) restoreCaption() {
	c.narration = narration{}
	pastEvents, _ := splitEvents(c.document.getScenario(), c.getSession().Now()+1)
	for _, event := range pastEvents {
		switch effect := event.Effect.(type) {
		case command.ShowCaption:
			c.narration = narration{caption: effect.Text, shownAt: event.At, reflectsUserChanges: event.IsInteractive}
		case command.AskQuestion:
			c.narration.caption = ""
		}
	}
}

// refreshNarration reads the caption or the open question again, after the scenario has changed.
func (c *controller) refreshNarration() {
	wasQuestionOpen := c.narration.isQuestionOpen()
	c.restoreCaption()
	if wasQuestionOpen {
		c.startCues()
		c.skipCaptions()
	}
}

// skipCaptions runs the pending cues up to the first question.
func (c *controller) skipCaptions() {
	for len(c.narration.pendingCues) > 0 && !c.narration.isQuestionOpen() {
		c.runPendingCues()
	}
}

// replayCues sets the display of a newly opened session as playback up to the current time would have, and stops at
// the last caption or the first question of that time. It does not replace a comparison that the user has requested.
func (c *controller) replayCues() {
	requestedPolicy := c.document.getComparisonPolicy()
	c.applyCrossedCues(-1, c.getSession().Now())
	c.restoreCaption()
	c.startCues()
	c.skipCaptions()
	if requestedPolicy != "" {
		c.postError(c.setComparison(requestedPolicy))
	}
}
