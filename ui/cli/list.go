package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"schedlab/internal/suggest"
	"schedlab/policies/spec"
	"schedlab/scenarios"
)

// A catalogEntry is a policy or a lesson.
type catalogEntry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Kind    string `json:"kind"`
	// Group is a policy's model, or a lesson's topic.
	Group  string       `json:"group"`
	Source string       `json:"source,omitempty"`
	Params []spec.Param `json:"parameters,omitempty"`
	// heading is the title of the entry's section in the text output.
	heading string
}

func (a *app) newListCommand() *cobra.Command {
	categories := []string{"policies", "lessons"}
	cmd := &cobra.Command{
		Use:       "list [policies|lessons]",
		Short:     "List the policies and the lessons",
		Args:      requireArgCount(0, 1),
		ValidArgs: categories,
	}
	isJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		listFuncs := []func() []catalogEntry{a.listPolicies, listLessons}
		if len(args) > 0 {
			categoryIndex, err := suggest.MatchName("list", args[0], categories)
			if err != nil {
				return err
			}
			listFuncs = listFuncs[categoryIndex : categoryIndex+1]
		}
		var catalogEntries []catalogEntry
		for _, listEntries := range listFuncs {
			catalogEntries = append(catalogEntries, listEntries()...)
		}
		if *isJSON {
			return a.printJSON(catalogEntries)
		}
		return a.printText(formatCatalog(catalogEntries))
	}
	return cmd
}

// listPolicies groups the policies by model, in order of each model's first registration.
func (a *app) listPolicies() []catalogEntry {
	var catalogEntries []catalogEntry
	var models []string
	for _, policy := range a.registry.FilterByModel("") {
		catalogEntries = append(catalogEntries, catalogEntry{
			Name: policy.Name, Summary: policy.Summary, Kind: "policy", Group: policy.Model, Source: policy.Source,
			Params: policy.Params, heading: "Policies of the " + policy.Model + " machine",
		})
		models = append(models, policy.Model)
	}
	slices.SortStableFunc(catalogEntries, func(a, b catalogEntry) int {
		return slices.Index(models, a.Group) - slices.Index(models, b.Group)
	})
	return catalogEntries
}

func listLessons() []catalogEntry {
	var catalogEntries []catalogEntry
	for _, lesson := range scenarios.ListLessons() {
		catalogEntries = append(catalogEntries, catalogEntry{
			Name: lesson.Name, Summary: lesson.Title, Kind: "lesson", Group: lesson.Topic,
			heading: "Lessons: " + lesson.Topic,
		})
	}
	return catalogEntries
}

func formatCatalog(catalogEntries []catalogEntry) string {
	const paramsPerLine = 4
	var sections []string
	for len(catalogEntries) > 0 {
		heading := catalogEntries[0].heading
		var rows [][]string
		for ; len(catalogEntries) > 0 && catalogEntries[0].heading == heading; catalogEntries = catalogEntries[1:] {
			rows = append(rows, []string{"", catalogEntries[0].Name, catalogEntries[0].Summary})
			var params []string
			for _, param := range catalogEntries[0].Params {
				params = append(params, param.Name+"="+cmp.Or(param.Default, "…"))
			}
			for lineParams := range slices.Chunk(params, paramsPerLine) {
				rows = append(rows, []string{"", "", "  " + strings.Join(lineParams, " ")})
			}
		}
		sections = append(sections, heading+"\n"+formatColumns(rows, alignAllLeft))
	}
	return strings.Join(sections, "\n")
}
