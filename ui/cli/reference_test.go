package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"schedlab/internal/testkit"
	"schedlab/policies"
	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/ui/cli"
	"schedlab/ui/tui"
)

// TestReference keeps docs/reference.md equal to the tables that the program itself uses.
func TestReference(t *testing.T) {
	var p page
	p.WriteString("# Reference\n\nThis page is made from the code by `go test ./ui/cli -run Reference -update`.\n\n" +
		"[Keys](#keys) · [Commands](#commands) · [Command line](#command-line) · " +
		"[Batch](#the-batch-machine) · [Tasks](#the-tasks-machine) · [Timeshare](#the-timeshare-machine)\n")
	var machines []*scenarios.Scenario
	for _, name := range machines.ListNames() {
		machines = append(machines, testkit.ParseScenario(t, "", "machine.nodes=1", "machine.model="+name))
	}
	p.keys()
	p.commands(machines)
	p.commandLine(cli.Root())
	for _, s := range machines {
		p.machine(s.Model)
	}
	path := filepath.Join(testkit.FindModuleRoot(), "docs", "reference.md")
	if *update {
		testkit.RequireNoError(t, os.WriteFile(path, []byte(p.String()), 0o644))
	}
	if saved, err := os.ReadFile(path); err != nil || string(saved) != p.String() {
		t.Errorf("docs/reference.md is stale: run go test ./ui/cli -run Reference -update")
	}
}

type page struct{ strings.Builder }

func (p *page) table(heading string, columns ...string) {
	p.WriteString("\n" + heading + "\n\n| " + strings.Join(columns, " | ") + " |\n|" + strings.Repeat("---|", len(columns)) + "\n")
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.WriteString("|\n")
}

func code(texts ...string) string {
	if text := strings.TrimSpace(strings.Join(texts, "` `")); text != "" {
		return "`" + text + "`"
	}
	return ""
}

func (p *page) keys() {
	p.table("## Keys", "", "key", "does")
	group := ""
	for _, key := range tui.ListKeys() {
		heading := ""
		if key.Group != group {
			heading, group = "**"+key.Group+"**", key.Group
		}
		p.row(heading, code(key.Keys...), key.Help)
	}
}

func (p *page) commands(machines []*scenarios.Scenario) {
	p.table("## Commands\n\nType these after `:`. All but those of the prompt may also stand in a scenario's `[[event]]`.", "command", "kind", "machine", "does")
	var verbs []scenarios.Verb
	only := map[string][]string{}
	for _, s := range machines {
		for _, verb := range s.ListCommands() {
			key := verb.Name + " " + verb.Usage
			if only[key] = append(only[key], s.Model.Name); len(only[key]) == 1 {
				verbs = append(verbs, verb)
			}
		}
	}
	slices.SortStableFunc(verbs, func(a, b scenarios.Verb) int { return int(a.Scope) - int(b.Scope) })
	kinds := map[scenarios.Scope]string{scenarios.Changes: "changes the run", scenarios.Presents: "presents it", scenarios.Prompt: "prompt only"}
	for _, verb := range verbs {
		usage := verb.Name + " " + verb.Usage
		if len(only[usage]) == len(machines) {
			only[usage] = []string{"any"}
		}
		p.row(code(usage), kinds[verb.Scope], strings.Join(only[usage], ", "), verb.Help)
	}
}

func (p *page) commandLine(root *cobra.Command) {
	root.Short = "Open the workbench"
	p.table("## Command line\n\n`schedlab COMMAND --help` explains each flag.", "command", "does", "flags")
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		var flags []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, "--"+flag.Name) })
		p.row(code(cmd.Use), cmd.Short, code(flags...))
	}
}

func (p *page) machine(m *machines.Model) {
	p.WriteString("\n## The " + m.Name + " machine\n")
	p.fields("### Keys of `[machine]`", m.MachineKeys)
	p.fields("### Keys of a job", m.JobKeys)
	catalogue := policies.Builtin().FilterByModel(m.Name)
	p.table("### Policies\n\nThe default is "+code(m.DefaultPolicy)+".", "policy", "does", "after")
	for _, spec := range catalogue {
		p.row(code(spec.Name), spec.Summary, spec.Source)
	}
	// Policies share most parameters, so each stands once, with the policies that have it.
	var params [][3]string
	owners := map[[3]string][]string{}
	for _, spec := range catalogue {
		for _, param := range spec.Params {
			key := [3]string{param.Name, param.Default, param.Help}
			if owners[key] = append(owners[key], spec.Name); len(owners[key]) == 1 {
				params = append(params, key)
			}
		}
	}
	p.table("### Their parameters", "parameter", "default", "of", "is")
	for _, param := range params {
		p.row(code(param[0]), code(param[1]), strings.Join(owners[param], ", "), param[2])
	}
}

func (p *page) fields(heading string, docs config.KeyInfos) {
	p.table(heading, "key", "is")
	for _, doc := range docs {
		p.row(code(doc.Name), doc.Help)
	}
}
