package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"schedlab/internal/suggest"
	"schedlab/scenarios"
	"schedlab/scenarios/analysis/study"
	"schedlab/scenarios/lessons"
	"schedlab/scenarios/trace"
	"schedlab/sim"
	"schedlab/ui/export"
)

// scenarioFlags are the flags of every subcommand that opens a scenario.
type scenarioFlags struct {
	// policies has more than one element only for compare and diff.
	policies                []string
	nodeCountText, seedText string
	traceFormat             string
	slurmConfPath           string
	overrides               []string
	// allowedPrograms is applied by authorizePrograms.
	allowedPrograms []string
}

func (a *app) addScenarioFlags(cmd *cobra.Command) *scenarioFlags {
	flags := &scenarioFlags{}
	flagSet := cmd.Flags()
	flagSet.StringArrayVar(&flags.policies, "policy", nil,
		"the initial policy, as a `SPEC`: name, name:key=value,…, a .star or .py file, or exec:COMMAND")
	flagSet.StringVar(&flags.nodeCountText, "nodes", "", "the node count, `N`")
	flagSet.StringVar(&flags.slurmConfPath, "slurm-conf", "",
		"a slurm.conf `FILE`, which supplies the nodes, the partitions and the slurm policy's settings")
	flagSet.StringVar(&flags.seedText, "seed", "", "the random seed, `N`")
	flagSet.StringVar(&flags.traceFormat, "format", "",
		"the `FORMAT` of a trace, if it is not detected: "+strings.Join(trace.FormatNames[1:], ", "))
	flagSet.StringArrayVar(&flags.overrides, "set", nil, "override a scenario key, as `KEY=VALUE`: generate.0.load=0.9")
	flagSet.StringArrayVar(&flags.allowedPrograms, "allow-program", nil,
		"let the scenario or recording run this `PROGRAM`: a .py file, or exec:COMMAND")
	cmd.ValidArgsFunction = newNameCompleter(lessons.ListNames)
	listPolicyNames := func() []string { return a.registry.FilterByModel("").Names() }
	// Registration fails only if the flag does not exist.
	_ = cmd.RegisterFlagCompletionFunc("policy", newNameCompleter(listPolicyNames))
	return flags
}

// authorizePrograms authorizes only the programs that the flags of cmd name to run as policies.
func (a *app) authorizePrograms(cmd *cobra.Command, _ []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		flagValues := []string{flag.Value.String()}
		if sliceValue, isList := flag.Value.(pflag.SliceValue); isList {
			flagValues = sliceValue.GetSlice()
		}
		for _, flagValue := range flagValues {
			for _, policyText := range listNamedPolicies(flag.Name, flagValue) {
				a.registry.AuthorizeProgram(policyText)
			}
		}
	})
}

// listNamedPolicies returns the policies that flagValue, a value of the flag flagName, names. It ignores a syntax
// error, which the subcommand reports.
func listNamedPolicies(flagName, flagValue string) []string {
	switch flagName {
	case "policy", "compare", "allow-program":
		return []string{flagValue}
	case "set":
		if setting, _ := scenarios.ParseSetting(flagValue, "--set"); strings.EqualFold(setting.Key, "policy") {
			return []string{setting.Value}
		}
	case "vary":
		if axis, _ := study.ParseAxis(flagValue); strings.EqualFold(axis.Key, "policy") {
			return axis.Values
		}
	}
	return nil
}

// newNameCompleter completes the names that listNames returns, and falls back to file names.
func newNameCompleter(listNames func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var matches []string
		for _, name := range listNames() {
			if strings.HasPrefix(name, prefix) && !slices.Contains(matches, name) {
				matches = append(matches, name)
			}
		}
		return matches, cobra.ShellCompDirectiveDefault
	}
}

// buildSettings converts the flags to scenario settings. It uses only the first --policy.
func (f *scenarioFlags) buildSettings() ([]scenarios.Setting, error) {
	var settings []scenarios.Setting
	for _, flagText := range f.overrides {
		setting, err := scenarios.ParseSetting(flagText, "--set")
		if err != nil {
			return nil, err
		}
		settings = append(settings, setting)
	}
	addSetting := func(key, flagValue, flagName string) {
		if flagValue != "" {
			settings = append(settings, scenarios.Setting{Key: key, Value: flagValue, Source: flagName})
		}
	}
	addSetting("machine.nodes", f.nodeCountText, "--nodes")
	addSetting("machine.slurm_conf", f.slurmConfPath, "--slurm-conf")
	addSetting("trace.format", f.traceFormat, "--format")
	addSetting("seed", f.seedText, "--seed")
	if len(f.policies) > 0 {
		addSetting("policy", f.policies[0], "--policy")
	}
	return settings, nil
}

// loadScenario loads the scenario name for a subcommand that accepts one policy.
func (a *app) loadScenario(name string, flags *scenarioFlags) (*scenarios.Scenario, error) {
	if len(flags.policies) > 1 {
		return nil, errors.New("--policy is given more than once; to compare policies, use compare or diff")
	}
	settings, err := flags.buildSettings()
	if err != nil {
		return nil, err
	}
	return scenarios.Open(name, a.registry, settings...)
}

// openScenario is like loadScenario, and prints the scenario's notices.
func (a *app) openScenario(name string, flags *scenarioFlags) (*scenarios.Scenario, error) {
	scenario, err := a.loadScenario(name, flags)
	if err == nil {
		a.printNotices(scenario.Notices...)
	}
	return scenario, err
}

// parseTimeFlag parses flagText, the value of flagName, with the scenario's clock. It returns sim.Never if flagText is
// empty.
func parseTimeFlag(scenario *scenarios.Scenario, flagName, flagText string) (sim.Time, error) {
	if flagText == "" {
		return sim.Never, nil
	}
	parsedTime, err := scenario.Model.Clock.Parse(flagText)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", flagName, err)
	}
	return parsedTime, nil
}

// requireArgCount returns a validator whose error shows the subcommand's usage.
func requireArgCount(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < minCount || len(args) > maxCount {
			return fmt.Errorf("usage: %s (see %s --help)", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	notExistErr, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	}
	var flagNames []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flagNames = append(flagNames, "--"+flag.Name) })
	return suggest.NewUnknownNameError("flag", "--"+notExistErr.GetSpecifiedName(), flagNames)
}

// listArgsWithout returns the process's arguments without excludedFlags, each of which must require a value.
func listArgsWithout(excludedFlags ...string) []string {
	var args []string
	for i := 1; i < len(os.Args); i++ {
		name, _, hasInlineValue := strings.Cut(os.Args[i], "=")
		flag, isFlag := strings.CutPrefix(name, "--")
		if !isFlag || !slices.Contains(excludedFlags, flag) {
			args = append(args, os.Args[i])
		} else if !hasInlineValue {
			i++
		}
	}
	return args
}

// formatCommandLine returns the process's command line without excludedFlags, for the provenance of exported files.
func formatCommandLine(excludedFlags ...string) string {
	return export.QuoteShellArguments(append([]string{"schedlab"}, listArgsWithout(excludedFlags...)...)...)
}
