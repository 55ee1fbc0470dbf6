package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"schedlab/scenarios"
	"schedlab/scenarios/quiz"
	"schedlab/scenarios/replay"
	"schedlab/sim"
)

// A LoadFunc reads a scenario, and returns it with the initial simulation time. With sim.Never, the session opens at
// the recording's time, or else starts playing. It may run policy code.
type LoadFunc func() (scenario *scenarios.Scenario, startTime sim.Time, err error)

// Open starts a session. If it fails, the previous session remains open.
type Open struct {
	Load LoadFunc
	// Settings are applied again when the file is reloaded.
	Settings []scenarios.Setting
	// SelectedJobID and ComparisonPolicy may be empty.
	SelectedJobID, ComparisonPolicy string
}

func (r Open) applyToController(c *controller) error {
	scenario, startTime, err := r.Load()
	if err != nil {
		return err
	}
	scenario, settings := replay.ResumeSession(scenario, r.Settings)
	if !c.document.isOpen() && c.loop.config.IsRealTime {
		c.frames.openingScenario = scenario
		c.loop.publishFrame(nil)
	}
	session, err := r.startSession(c, scenario)
	if err != nil {
		return err
	}
	c.document = document{session: session, settings: settings, filePolicy: scenario.Policy.String()}
	c.playback = playback{}
	c.narration = narration{}
	c.attempts = quiz.DecodeAttempts(scenario.Recording.Attempts)
	c.selection.selectID("", 0)
	c.breakpoint = nil
	c.frames = frameBuilder{}
	c.viewport = viewport{isFollowing: true}
	c.viewport.fitToSession(session)
	c.loop.queueNotification(SessionOpened{})
	c.postStatus(formatNotices(scenario.Notices))
	c.startBackgroundWork()

	if startTime == sim.Never && !c.loop.config.IsUnattended {
		startTime = scenario.Recording.At
	}
	if startTime == sim.Never {
		c.playback.isPlaying = true
		c.startCues()
	} else if c.seekTo(startTime) {
		c.replayCues()
	}
	c.selection.selectFromScenario(scenario, r.SelectedJobID)
	return nil
}

func (r Open) startSession(c *controller, scenario *scenarios.Scenario) (*replay.Session, error) {
	var maxSegmentWallTime time.Duration
	if c.loop.config.IsRealTime {
		maxSegmentWallTime = timeSlice
	}
	session, err := replay.NewSession(scenario, maxSegmentWallTime)
	if err != nil {
		return nil, err
	}
	if policy := cmp.Or(r.ComparisonPolicy, scenario.Recording.ComparisonPolicy); policy != "" {
		if err := session.SetComparisonPolicy(policy); err != nil {
			return nil, err
		}
		session.SeekTo(session.FirstEventTime(), replay.NeverStop)
	}
	if _, isFound := scenario.FindJob(r.SelectedJobID); r.SelectedJobID != "" && !isFound {
		return nil, scenario.NewUnknownJobError(r.SelectedJobID)
	}
	c.simulateSample(session)
	return session, nil
}

func formatNotices(notices []string) string {
	sentences := make([]string, len(notices))
	for i, notice := range notices {
		sentences[i] = sim.Words{Text: notice}.FormatSentence()
	}
	return strings.Join(sentences, " ")
}

// openFile executes the open command. arguments is a name, optionally followed by --set KEY=VALUE pairs.
func openFile(c *controller, arguments string) error {
	argumentParts := strings.Split(arguments, " --set ")
	name := ParsePath(argumentParts[0])
	if name == "-" {
		return errors.New("the workbench cannot read standard input once it is open")
	}
	var settings []scenarios.Setting
	for _, settingText := range argumentParts[1:] {
		setting, err := scenarios.ParseSetting(strings.Trim(settingText, " '"), "--set")
		if err != nil {
			return err
		}
		settings = append(settings, setting)
	}
	scenario, err := readScenario(c, name, settings)
	if errors.Is(err, context.Canceled) {
		c.postStatus(cancelledMessage)
		return nil
	} else if err != nil {
		return err
	}
	saveErr := c.autosaveSession(c.getSession().Now())
	loadScenario := func() (*scenarios.Scenario, sim.Time, error) { return scenario, sim.Never, nil }
	return cmp.Or(Open{Load: loadScenario, Settings: settings}.applyToController(c), saveErr)
}

// readScenario opens name on another goroutine, because scenarios.Open cannot be interrupted.
// If the request is cancelled, it abandons that goroutine and returns context.Canceled.
func readScenario(c *controller, name string, settings []scenarios.Setting) (*scenarios.Scenario, error) {
	var scenario *scenarios.Scenario
	var err error
	registry, done := c.document.getScenario().Registry, make(chan struct{})
	go func() {
		defer close(done)
		panicErr := catchPanic(func() { scenario, err = scenarios.Open(name, registry, settings...) })
		err = cmp.Or(panicErr, err)
	}()
	taskOutcome := c.loop.runTask(task{
		label: "Opening " + name,
		runSlice: func(replay.StopFunc) bool {
			select {
			case <-done:
				return true
			case <-time.After(stallThreshold / 2):
				return false
			}
		},
		getReachedTime: func() sim.Time { return sim.Never },
	})
	if taskOutcome == taskCancelled {
		return nil, context.Canceled
	}
	return scenario, err
}
