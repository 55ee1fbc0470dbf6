package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/ui/tui/frame"
)

// A hookPolicy is FCFS with a callback before each pass.
type hookPolicy struct{ beforePass func(now sim.Time) }

func (h hookPolicy) Clone() sim.Policy { return h }

func (h hookPolicy) Pass(pass *batch.Pass) error {
	h.beforePass(pass.Now())
	for _, job := range slices.Collect(pass.Queue()) {
		if pass.Fits(job) {
			pass.Start(job)
		}
	}
	return nil
}

// longScenario has one arrival every 10 s, and ends at longScenarioEnd.
const (
	longScenario    = "machine.nodes = 1\ngenerate = [{ count = 1000, every = 10, runtime = 5 }]"
	longScenarioEnd = 9995 * sim.Second
	// backlogScenario has 19 waiting jobs at time 0.
	backlogScenario = "machine.nodes = 1\ngenerate = [{ count = 20, every = 0, runtime = 5 }]"
)

func skipPass(sim.Time) {}

// sleepInPass extends each pass to 5 ms on the synctest clock, so that a seek requires many time slices.
func sleepInPass(sim.Time) { time.Sleep(5 * time.Millisecond) }

// A harness runs a real-time engine in a synctest bubble, and accumulates its updates.
type harness struct {
	t             *testing.T
	engine        *Engine
	latestUpdate  Update
	notifications []Notification
}

// startHarness opens scenarioText, paused at time 0, under a hookPolicy with beforePass.
func startHarness(t *testing.T, scenarioText string, beforePass func(sim.Time)) *harness {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	newPolicy := func(*spec.Args) (sim.Policy, error) { return hookPolicy{beforePass}, nil }
	registry := append(policies.Builtin(), spec.Spec{Name: "hook", Model: "batch", New: newPolicy})
	loadScenario := func() (*scenarios.Scenario, sim.Time, error) {
		scenario, err := scenarios.Parse("policy = 'hook'\n"+scenarioText, config.Source{Name: "test.toml"}, registry)
		return scenario, 0, err
	}
	h := &harness{t: t, engine: Start(t.Context(), Config{IsRealTime: true})}
	t.Cleanup(func() { <-h.engine.done })
	h.applyRequest(Open{Load: loadScenario})
	return h
}

func (h *harness) receiveUpdate() {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), time.Hour)
	defer cancel()
	update, err := h.engine.Receive(ctx)
	testkit.RequireNoError(h.t, err)
	h.latestUpdate = update
	h.notifications = append(h.notifications, update.Notifications...)
}

func (h *harness) waitUntil(isSatisfied func() bool) {
	h.t.Helper()
	for !isSatisfied() {
		h.receiveUpdate()
	}
}

// waitForRequest fails the test if the request has returned an error.
func (h *harness) waitForRequest(requestID RequestID) {
	h.t.Helper()
	h.waitUntil(func() bool {
		for _, completion := range filterNotifications[RequestCompleted](h) {
			if completion.ID == requestID {
				testkit.RequireNoError(h.t, completion.Err)
				return true
			}
		}
		return false
	})
}

func (h *harness) submitRequest(request Request) RequestID {
	return h.engine.Submit(h.t.Context(), request)
}

func (h *harness) applyRequest(request Request) {
	h.t.Helper()
	h.waitForRequest(h.submitRequest(request))
}

func (h *harness) hasTask() bool { return h.latestUpdate.Frame.Status.Task != nil }

func (h *harness) assertNow(expected sim.Time) {
	h.t.Helper()
	if actual := h.latestUpdate.Frame.Now; actual != expected {
		h.t.Fatalf("Now: expected %v, actual %v", expected, actual)
	}
}

func filterNotifications[T Notification](h *harness) []T {
	var matches []T
	for _, notification := range h.notifications {
		if match, isMatch := notification.(T); isMatch {
			matches = append(matches, match)
		}
	}
	return matches
}

func readAutosaveFiles(t *testing.T) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(os.Getenv("XDG_STATE_HOME"), "schedlab", "*.toml"))
	testkit.RequireNoError(t, err)
	var contents strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		testkit.RequireNoError(t, err)
		contents.Write(content)
	}
	return contents.String()
}

func TestRequestsBehindLongTaskApplyInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, sleepInPass)
		h.submitRequest(Seek{To: 9000 * sim.Second})
		h.submitRequest(StepForward{})
		h.applyRequest(RunCommand{Text: "submit id=late runtime=1"})
		h.assertNow(9005 * sim.Second)
		if actual := h.latestUpdate.Frame.Selection.SubmitTime; actual != 9005*sim.Second {
			t.Errorf("submit time: expected 9005s, actual %v", actual)
		}
		completions := filterNotifications[RequestCompleted](h)
		if expected := []RequestCompleted{{ID: 1}, {ID: 2}, {ID: 3}, {ID: 4}}; !slices.Equal(completions, expected) {
			t.Errorf("completions: expected %v, actual %v", expected, completions)
		}
	})
}

func TestCancelledSeekStopsAtSimulatedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, sleepInPass)
		ctx, cancel := context.WithCancel(t.Context())
		requestID := h.engine.Submit(ctx, Seek{To: sim.Never})
		h.waitUntil(h.hasTask)
		reachedTime := h.latestUpdate.Frame.Status.Task.ReachedTime
		cancel()
		h.waitForRequest(requestID)
		if now := h.latestUpdate.Frame.Now; now < reachedTime || now >= longScenarioEnd || h.hasTask() {
			t.Errorf("expected no task and a time in [%v, %v), actual %v", reachedTime, longScenarioEnd, now)
		}
		messages := filterNotifications[MessagePosted](h)
		if actual := messages[len(messages)-1].Message.Text; actual != cancelledMessage {
			t.Errorf("message: expected %q, actual %q", cancelledMessage, actual)
		}
	})
}

func TestCancelledContextDoesNotDropShortRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, skipPass)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		h.waitForRequest(h.engine.Submit(ctx, StepForward{}))
		h.assertNow(5 * sim.Second)
	})
}

func TestSeekSupersedesUnfinishedSeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, sleepInPass)
		h.submitRequest(Seek{To: sim.Never})
		h.waitUntil(h.hasTask)
		h.applyRequest(Seek{To: 20 * sim.Second})
		h.assertNow(20 * sim.Second)
		if h.latestUpdate.Frame.Extent.IsFinal {
			t.Error("the superseded seek has run to the end")
		}
	})
}

func TestViewportRequestAppliesDuringTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, sleepInPass)
		h.submitRequest(Seek{To: sim.Never})
		h.waitUntil(h.hasTask)
		h.applyRequest(ZoomTime{Factor: 2})
		if !h.hasTask() {
			t.Error("the zoom request has waited for the seek")
		}
	})
}

func TestBlockedPassIsReportedAndAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unblockSignal := make(chan struct{})
		defer close(unblockSignal)
		h := startHarness(t, backlogScenario, func(now sim.Time) {
			if now == 1*sim.Second {
				<-unblockSignal
			}
		})
		h.applyRequest(Seek{To: sim.Second / 2})
		h.submitRequest(RunCommand{Text: "goto 1"})
		h.submitRequest(RunCommand{Text: "submit runtime=1"})
		startTime := time.Now()
		h.waitUntil(func() bool { return h.latestUpdate.StallDuration > 0 })
		if elapsedTime := time.Since(startTime); elapsedTime != stallThreshold {
			t.Errorf("time until the stall is reported: expected %v, actual %v", stallThreshold, elapsedTime)
		}
		h.waitUntil(func() bool { return h.latestUpdate.StallDuration > 3*time.Second })
		startTime = time.Now()
		testkit.RequireNoError(t, h.engine.Close())
		if elapsedTime := time.Since(startTime); elapsedTime != 0 {
			t.Errorf("Close has waited %v for a stalled engine", elapsedTime)
		}
	})
}

func TestStallEndsWhenPassReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, backlogScenario, func(now sim.Time) {
			if now == 0 {
				time.Sleep(2 * stallThreshold)
			}
		})
		h.waitUntil(func() bool { return h.latestUpdate.StallDuration == 0 })
		h.assertNow(0)
	})
}

func TestPausedEngineSendsNoUpdates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, skipPass)
		h.applyRequest(TogglePlayback{})
		h.applyRequest(TogglePlayback{})
		synctest.Wait()
		select {
		case <-h.engine.outbox.wakeup:
		default:
		}
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		if update, err := h.engine.Receive(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("unexpected update: %+v", update)
		}
	})
}

func TestPlaybackFollowsWallClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, skipPass)
		h.applyRequest(RunCommand{Text: "speed 100"})
		h.applyRequest(TogglePlayback{})
		time.Sleep(3 * time.Second)
		h.applyRequest(Pause{})
		if now := h.latestUpdate.Frame.Now; now < 295*sim.Second || now > 300*sim.Second {
			t.Errorf("time after 3 s at 100×: expected about 300s, actual %v", now)
		}
	})
}

func TestFramesAreImmutableAndOrdered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, backlogScenario, skipPass)
		query := frame.Query{QueueRowCount: 5, EventCount: 5}
		query.Charts[0] = frame.ChartSize{ColumnCount: 40, RowCount: 2}
		h.engine.SetQuery(query)
		h.waitUntil(func() bool { return h.latestUpdate.Frame.Query == query })
		firstFrame := h.latestUpdate.Frame
		formatFirstFrame := func() string { return fmt.Sprint(*firstFrame, firstFrame.MainRun().Chart.Raster.Cells) }
		expected := formatFirstFrame()
		for range 5 {
			previousGeneration := h.latestUpdate.Frame.Generation
			h.applyRequest(StepForward{})
			if actual := h.latestUpdate.Frame.Generation; actual <= previousGeneration {
				t.Fatalf("generation %d follows %d", actual, previousGeneration)
			}
		}
		if actual := formatFirstFrame(); actual != expected {
			t.Errorf("a sent frame has changed:\nexpected %s\nactual   %s", expected, actual)
		}
	})
}

func TestOnlyRowsNearQueryAreFormatted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, backlogScenario, skipPass)
		query := frame.Query{FirstQueueRow: queueRowMargin + 3, QueueRowCount: 4}
		h.engine.SetQuery(query)
		h.waitUntil(func() bool { return h.latestUpdate.Frame.Query == query })
		queue := h.latestUpdate.Frame.Queue
		expectedRowCount := query.QueueRowCount + 2*queueRowMargin
		if queue.FirstRowIndex != 3 || len(queue.Rows) != expectedRowCount || queue.Rows[0].Job != queue.Jobs[3] {
			t.Errorf("formatted rows: expected %d from index 3, actual %d from index %d, of %d",
				expectedRowCount, len(queue.Rows), queue.FirstRowIndex, queue.RowCount)
		}
	})
}

func TestCommandIsSavedBeforeItsFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, backlogScenario, skipPass)
		h.applyRequest(RunCommand{Text: "submit id=saved runtime=1"})
		if !strings.Contains(readAutosaveFiles(t), "id=saved") {
			t.Error("the autosave file lacks the command")
		}
	})
}

func TestCloseAppliesQueuedCommands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, backlogScenario, skipPass)
		for i := range 10 {
			h.submitRequest(RunCommand{Text: fmt.Sprintf("submit id=queued%d runtime=1", i)})
		}
		testkit.RequireNoError(t, h.engine.Close())
		if !strings.Contains(readAutosaveFiles(t), "id=queued9") {
			t.Error("the autosave file lacks the last command")
		}
	})
}

func TestCloseDiscardsCommandsBehindCancelledSeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHarness(t, longScenario, sleepInPass)
		h.submitRequest(Seek{To: sim.Never})
		h.submitRequest(RunCommand{Text: "submit id=discarded runtime=1"})
		h.waitUntil(h.hasTask)
		testkit.RequireNoError(t, h.engine.Close())
		if strings.Contains(readAutosaveFiles(t), "id=discarded") {
			t.Error("the command was applied at the time of the cancelled seek")
		}
	})
}
