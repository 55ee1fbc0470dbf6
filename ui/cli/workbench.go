package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"

	"schedlab/internal/sandbox"
	"schedlab/internal/suggest"
	"schedlab/scenarios"
	"schedlab/scenarios/lessons"
	"schedlab/scenarios/replay"
	"schedlab/scenarios/trace"
	"schedlab/sim"
	"schedlab/ui/export"
	"schedlab/ui/tui"
)

// Version is set by the linker in a release build.
var Version string

const defaultScreenSize = "120x36"

func getVersion() string {
	if buildInfo, ok := debug.ReadBuildInfo(); ok && Version == "" {
		return buildInfo.Main.Version
	}
	return Version
}

// screenFlags are the flags of the subcommands that render the workbench.
type screenFlags struct {
	*scenarioFlags
	options                 tui.Options
	startTimeText, sizeText string
}

// addScreenFlags adds the display flags to cmd. It omits --size if defaultSize is empty.
func (a *app) addScreenFlags(cmd *cobra.Command, defaultSize string) *screenFlags {
	flags := &screenFlags{scenarioFlags: a.addScenarioFlags(cmd)}
	flagSet := cmd.Flags()
	flagSet.StringVar(&flags.startTimeText, "at", "", "start after the events at time `T`")
	flagSet.StringVar(&flags.options.Select, "select", "", "select this `JOB`")
	flagSet.StringVar(&flags.options.Compare, "compare", "", "run the policy `SPEC` side by side")
	flagSet.StringVar(&flags.options.Theme, "theme", "", "`dark or light`; by default, detected from the terminal")
	flagSet.BoolVar(&flags.options.ASCII, "ascii", false, "draw with ASCII only")
	if defaultSize != "" {
		flagSet.StringVar(&flags.sizeText, "size", defaultSize, "the screen size, as `COLSxROWS`")
	}
	return flags
}

// buildScreenOptions validates the flags that do not depend on the scenario.
func (a *app) buildScreenOptions(flags *screenFlags) (options tui.Options, err error) {
	limitHeapGrowth()
	options = flags.options
	options.Profile = a.detectColorProfile()
	options.Settings, err = flags.buildSettings()
	if err != nil {
		return options, err
	}
	options.Theme = strings.ToLower(options.Theme)
	if options.Theme != "" {
		if _, err := suggest.MatchName("theme", options.Theme, []string{"dark", "light"}); err != nil {
			return options, fmt.Errorf("--theme: %w", err)
		}
	}
	if flags.sizeText != "" {
		_, err := fmt.Sscanf(strings.ToLower(flags.sizeText)+"\n", "%dx%d\n", &options.Width, &options.Height)
		if err != nil || min(options.Width, options.Height) < 1 || max(options.Width, options.Height) > tui.MaxSize {
			return options, fmt.Errorf("--size: %q is not a size like 120x36, with each dimension at most %d",
				flags.sizeText, tui.MaxSize)
		}
	}
	return options, nil
}

// openScenarioForScreen loads a scenario, and returns it with the display options.
func (a *app) openScenarioForScreen(name string, flags *screenFlags) (*scenarios.Scenario, tui.Options, error) {
	options, err := a.buildScreenOptions(flags)
	if err != nil {
		return nil, options, err
	}
	scenario, err := a.openScenario(name, flags.scenarioFlags)
	if err != nil {
		return nil, options, err
	}
	options.At, err = parseTimeFlag(scenario, "--at", flags.startTimeText)
	return scenario, options, err
}

func (a *app) newWorkbenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schedlab [SCENARIO]",
		Version: getVersion(),
		Long: "A workbench for job scheduling on parallel machines.\n\n" +
			"SCENARIO is a .toml file, a trace, or a lesson's name (see schedlab list). " +
			"Without a terminal, this acts as run.",
	}
	flags := a.addScreenFlags(cmd, "")
	shouldResume := cmd.Flags().Bool("resume", false, "restore the latest session")
	isJSON := cmd.Flags().Bool("json", false, "act as run --json")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		var subcommandNames []string
		for _, subcommand := range cmd.Commands() {
			subcommandNames = append(subcommandNames, subcommand.Name())
		}
		switch {
		case len(args) > 1:
			return suggest.NewUnknownNameError("command", args[0], subcommandNames)
		case len(args) > 0 && *shouldResume:
			return errors.New("--resume takes no scenario: it opens the latest session")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := append(args, lessons.Default)[0]
		if *shouldResume {
			sessions, err := replay.ListSavedSessions()
			if err != nil {
				return err
			}
			name = sessions[0].Path
		}
		if !*isJSON && a.hasTerminal() {
			return a.runWorkbench(cmd.Context(), name, flags)
		}
		scenario, _, err := a.openScenarioForScreen(name, flags)
		if err != nil {
			return err
		}
		return a.runScenario(cmd.Context(), scenario, &runFlags{isJSON: *isJSON})
	}
	return cmd
}

func (a *app) runWorkbench(ctx context.Context, name string, flags *screenFlags) (err error) {
	if name == trace.StdinPath {
		name, err = replay.SpoolInput(os.Stdin)
		if err != nil {
			return err
		}
	}
	options, err := a.buildScreenOptions(flags)
	if err != nil {
		return err
	}
	return tui.RunInteractive(ctx, a.newOpenFunc(name, flags), options)
}

// disableUnresponsiveExit removes the handler that exits if a script hangs, because the workbench handles keys while
// its engine executes a script.
func disableUnresponsiveExit() { sandbox.SetUnresponsiveHandler(func(error) {}) }

// newOpenFunc defers loading to the workbench's engine goroutine, because loading runs a script's top level.
func (a *app) newOpenFunc(name string, flags *screenFlags) tui.OpenFunc {
	disableUnresponsiveExit()
	return func() (*scenarios.Scenario, sim.Time, error) {
		scenario, err := a.loadScenario(name, flags.scenarioFlags)
		if err != nil {
			return nil, 0, err
		}
		startTime, err := parseTimeFlag(scenario, "--at", flags.startTimeText)
		return scenario, startTime, err
	}
}

func (a *app) newFrameCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "frame SCENARIO", Short: "Print one frame of the workbench", Args: requireArgCount(1, 1)}
	flags := a.addScreenFlags(cmd, defaultScreenSize)
	keySequences := cmd.Flags().StringArray("keys", nil,
		"first press these `KEYS`, such as 'i n right', or run a command, such as ':break 12'; repeatable")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scenario, options, err := a.openScenarioForScreen(args[0], flags)
		if err != nil {
			return err
		}
		for _, sequence := range *keySequences {
			keys, err := tui.ParseKeys(sequence)
			if err != nil {
				return fmt.Errorf("--keys: %w", err)
			}
			options.Keys = append(options.Keys, keys...)
		}
		frame, err := tui.RenderFrame(cmd.Context(), scenario, options)
		return errors.Join(a.printText(frame), err)
	}
	return cmd
}

func (a *app) newPlayCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "play SCENARIO", Short: "Play back a scenario unattended", Args: requireArgCount(1, 1)}
	flags := a.addScreenFlags(cmd, defaultScreenSize)
	castPath := cmd.Flags().String("cast", "", "record the playback for asciinema in `F.cast`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *castPath == "" && a.hasTerminal() {
			options, err := a.buildScreenOptions(flags)
			if err != nil {
				return err
			}
			return tui.RunUnattended(cmd.Context(), a.newOpenFunc(args[0], flags), options)
		}
		scenario, options, err := a.openScenarioForScreen(args[0], flags)
		if err != nil {
			return err
		}
		return a.recordPlayback(cmd.Context(), scenario, options, *castPath)
	}
	return cmd
}

// recordPlayback prints the scenario's captions, and writes an asciicast unless castPath is empty.
func (c console) recordPlayback(
	ctx context.Context, scenario *scenarios.Scenario, options tui.Options, castPath string,
) error {
	var captions []string
	addCaption := func(captionText string) { captions = append(captions, strings.Split(captionText, "\n")...) }
	options.Profile = colorprofile.TrueColor
	files, err := export.CreatePendingFiles(scenario, export.Target{Path: castPath, Extension: ".cast"})
	if err != nil {
		return err
	}
	defer files.Discard()
	writeCast := func(w io.Writer) error { return tui.RecordAsciicast(ctx, scenario, options, addCaption, w) }
	if castPath == "" {
		err = writeCast(nil)
	} else {
		err = files[0].WriteAndCommit(writeCast)
	}
	return errors.Join(c.printText(joinLines(captions...)), err)
}
