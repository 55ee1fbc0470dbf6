package tui

import (
	"cmp"
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"schedlab/scenarios"
	"schedlab/sim"
	"schedlab/ui/tui/engine"
)

// An OpenFunc reads the scenario, and returns it with the initial simulation time, which replaces Options.At.
// It may run policy code, so it is called on the engine's goroutine, possibly while the screen is in use.
type OpenFunc = func() (scenario *scenarios.Scenario, at sim.Time, err error)

// startupTimeout is the maximum wait for the scenario to open before the terminal is initialized. An error within that
// time is returned without switching to the alternate screen.
const startupTimeout = 100 * time.Millisecond

// RunInteractive runs the workbench on the terminal, and saves the session when it ends for any reason.
func RunInteractive(ctx context.Context, openScenario OpenFunc, options Options) error {
	_, err := runOnTerminal(ctx, openScenario, options, engine.Config{IsRealTime: true})
	return err
}

// RunUnattended plays the scenario on the terminal, continues past pauses and questions, and exits at the end. It
// returns the error that has stopped the run, or nil.
func RunUnattended(ctx context.Context, openScenario OpenFunc, options Options) error {
	model, err := runOnTerminal(ctx, openScenario, options, engine.Config{IsRealTime: true, IsUnattended: true})
	return cmp.Or(err, model.frame.Status.Err)
}

func runOnTerminal(ctx context.Context, openScenario OpenFunc, options Options, config engine.Config) (*Model, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	model := newModel(ctx, openScenario, options, config)
	model.waitForStartup()
	var terminalErr error
	if model.err == nil {
		program := tea.NewProgram(model,
			tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithColorProfile(options.Profile))
		_, terminalErr = program.Run()
	}
	return model, errors.Join(model.err, terminalErr, model.client.engine.Close())
}

// waitForStartup applies updates until the scenario has opened or failed to, for at most startupTimeout.
func (m *Model) waitForStartup() {
	ctx, cancel := context.WithTimeout(m.ctx, startupTimeout)
	defer cancel()
	for !m.client.isIdle() {
		update, err := m.client.engine.Receive(ctx)
		if err != nil {
			return
		}
		m.applyUpdate(update)
	}
}

// newHeadlessModel returns a model without a terminal, whose engine has not opened scenario yet.
func newHeadlessModel(ctx context.Context, scenario *scenarios.Scenario, options Options, isUnattended bool) *Model {
	openScenario := func() (*scenarios.Scenario, sim.Time, error) { return scenario, options.At, nil }
	return newModel(ctx, openScenario, options, engine.Config{IsUnattended: isUnattended})
}

// finishOpening waits for the scenario to open, sets the playback flag, and clears the scenario's notices.
func (m *Model) finishOpening(isPlaying bool) error {
	m.status.dismissMessage(m.client.lastRequestID)
	m.submitRequest(engine.SetPlaying{IsPlaying: isPlaying})
	return m.waitUntilIdle()
}

// New returns a paused workbench without a terminal. Each Update waits for the engine, and nothing is autosaved.
// The engine's goroutine runs until ctx is cancelled.
func New(ctx context.Context, scenario *scenarios.Scenario, options Options) (*Model, error) {
	model := newHeadlessModel(ctx, scenario, options, false)
	if err := model.finishOpening(false); err != nil {
		return nil, errors.Join(err, model.client.engine.Close())
	}
	return model, nil
}

// RunCommand executes commandText as a prompt command, and returns its error. It requires a Model from New.
func (m *Model) RunCommand(commandText string) error {
	m.submitRequest(engine.RunCommand{Text: commandText})
	if err := m.waitUntilIdle(); err != nil {
		return err
	}
	return m.client.lastErr
}

// Now returns the simulation time on the screen.
func (m *Model) Now() sim.Time { return m.frame.Now }

// RenderFrame returns the screen at options.At, after options.Keys. If a policy has failed by then, it returns both the
// screen and that error.
func RenderFrame(ctx context.Context, scenario *scenarios.Scenario, options Options) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	model, err := New(ctx, scenario, options)
	if err != nil {
		return "", err
	}
	for _, key := range options.Keys {
		model.Update(key)
	}
	return model.View().Content + "\n", model.frame.Status.Err
}
