package engine

import (
	"errors"
	"slices"

	"schedlab/scenarios"
	"schedlab/scenarios/command"
	"schedlab/sim"
)

// applyDisplayEffect applies the effect of a cue that neither shows text nor pauses.
func (c *controller) applyDisplayEffect(effect command.Effect) error {
	switch effect := effect.(type) {
	case command.SelectJob:
		c.selection.selectFromScenario(c.document.getScenario(), effect.JobID)
	case command.SelectNode:
		return selectNodeByName(c, effect.Name)
	case command.SelectResource:
		return selectResource(c, effect.Name)
	case command.ShowView:
		c.loop.queueNotification(ViewRequested{Name: effect.Name})
		if effect.Name == ResultsViewName {
			return ComputeResults{}.applyToController(c)
		}
	case command.SetSpeed:
		c.playback.speed = effect.Factor
	case command.SetZoom:
		return SetZoom{Span: effect.Span}.applyToController(c)
	case command.SetComparison:
		return c.setComparison(effect.Policy)
	}
	return nil
}

// resetDisplayEffect restores the initial value of the setting that effect sets.
func (c *controller) resetDisplayEffect(effect command.Effect) error {
	switch effect.(type) {
	case command.SelectJob, command.SelectNode:
		c.selection.selectID("", 0)
	case command.SelectResource:
		c.viewport.resourcePosition = 0
	case command.ShowView:
		return c.applyDisplayEffect(command.ShowView{Name: command.ViewNames[0]})
	case command.SetSpeed:
		return c.applyDisplayEffect(command.SetSpeed{})
	case command.SetZoom:
		return c.applyDisplayEffect(command.SetZoom{})
	case command.SetComparison:
		return c.setComparison("")
	}
	return nil
}

// isDisplaySetting reports whether event is a cue whose effect lasts until the next cue of the same command.
func isDisplaySetting(event scenarios.Event) bool {
	return event.Spec.Has(command.Transient) && event.Effect != command.ShowView{Name: ResultsViewName}
}

// applyCrossedCues updates the display after a seek from previousTime, as if only the cues before endTime had run. A
// setting that has no cue between the two times retains its value, which the user may have set.
func (c *controller) applyCrossedCues(previousTime, endTime sim.Time) {
	scenario := c.document.getScenario()
	earlierEvents, _ := splitEvents(scenario, endTime)
	previousEvents, _ := splitEvents(scenario, previousTime+1)
	fromIndex, toIndex := min(len(earlierEvents), len(previousEvents)), max(len(earlierEvents), len(previousEvents))
	crossedEvents := slices.Concat(c.narration.pendingCues, scenario.Events[fromIndex:toIndex])

	lastIndexBySpec := map[*command.Spec]int{}
	for eventIndex, event := range earlierEvents {
		if isDisplaySetting(event) {
			lastIndexBySpec[event.Spec] = eventIndex
		}
	}
	var cueIndexes []int
	isVisited := map[*command.Spec]bool{}
	for _, event := range crossedEvents {
		if !isDisplaySetting(event) || isVisited[event.Spec] {
			continue
		}
		isVisited[event.Spec] = true
		if eventIndex, hasEarlierCue := lastIndexBySpec[event.Spec]; hasEarlierCue {
			cueIndexes = append(cueIndexes, eventIndex)
		} else {
			c.postError(c.resetDisplayEffect(event.Effect))
		}
	}
	slices.Sort(cueIndexes)
	for _, eventIndex := range cueIndexes {
		c.runCue(earlierEvents[eventIndex])
	}
}

// getComparisonPolicy returns the policy of the comparison run, or "" if there is no comparison.
func (d *document) getComparisonPolicy() string {
	if comparison := d.session.Comparison; comparison != nil {
		return comparison.Scenario().Policy.String()
	}
	return ""
}

// setComparison runs policy beside the main run. An empty policy ends the comparison.
func (c *controller) setComparison(policy string) error {
	if policy == c.document.getComparisonPolicy() {
		return nil
	}
	now, wasAtEnd := c.getSession().Now(), c.document.isAtEnd()
	if err := c.getSession().SetComparisonPolicy(policy); err != nil {
		return err
	}
	c.handleScenarioChange(now)
	if c.seekTo(now) && wasAtEnd && policy != "" {
		return SetZoom{Span: sim.Never}.applyToController(c) // The comparison run may have ended much earlier.
	}
	return nil
}

// runTypedDisplayCommand applies effect, with the messages that a cue in a scenario omits.
func runTypedDisplayCommand(c *controller, effect command.Effect) error {
	comparison, isComparison := effect.(command.SetComparison)
	switch {
	case isComparison && comparison.Policy != "":
		c.postStatus("Jobs that start or end at different times are bright, and marked ≠. " +
			"Press r for both results, and c to stop.")
	case isComparison && c.getSession().Comparison == nil:
		return errors.New("there is no comparison to end")
	}
	return c.applyDisplayEffect(effect)
}
