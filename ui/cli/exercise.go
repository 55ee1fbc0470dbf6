package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/exercise"
	"schedlab/sim/format"
)

type exerciseFlags struct {
	request               exercise.Request
	modelName, rosterPath string
	sheetPaths, keyPaths  []string
}

func (a *app) newExerciseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exercise",
		Short: "Generate a small problem on which the given policies all differ, with an answer key",
		Args:  requireArgCount(0, 0),
		Example: `  schedlab exercise --seed 7 --policy fcfs --policy easy --out sheet.toml --key key.toml
  schedlab exercise --model cpu --out sheet.html --key key.html
  schedlab exercise --model cpu --students class.csv --out sheets --key keys`,
	}
	flags, flagSet := &exerciseFlags{}, cmd.Flags()
	flagSet.StringVar(&flags.modelName, "model", exercise.Templates[0].Name,
		"the `MODEL` of the exercise: "+strings.Join(exercise.ListTemplateNames(), ", "))
	flagSet.StringArrayVar(&flags.request.Policies, "policy", nil,
		"a policy to ask about, as a `SPEC`; repeatable; the default depends on the model")
	flagSet.Uint64Var(&flags.request.Seed, "seed", 1, "the random seed: the same `N` generates the same exercise")
	flagSet.IntVar(&flags.request.NodeCount, "nodes", 0,
		"the count of nodes or CPUs, `N`; the default depends on the model")
	flagSet.IntVar(&flags.request.JobCount, "jobs", 0, "the job count, `N`; the default depends on the model")
	flagSet.StringArrayVar(&flags.sheetPaths, "out", nil,
		"write the question sheet to `F`.toml, or F.html for printing, instead of stdout; repeatable")
	flagSet.StringArrayVar(&flags.keyPaths, "key", nil,
		"write the answer key to `F`.toml for check --key, or F.html for printing; repeatable")
	flagSet.StringVar(&flags.rosterPath, "students", "",
		"generate a variant for each student in the roster `FILE`; --out and --key then name directories, or F.html")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		template, err := exercise.FindTemplate(flags.modelName)
		if err != nil {
			return err
		}
		if !flagSet.Changed("nodes") {
			flags.request.NodeCount = template.Defaults.NodeCount
		}
		if !flagSet.Changed("jobs") {
			flags.request.JobCount = template.Defaults.JobCount
		}
		if !flagSet.Changed("policy") {
			flags.request.Policies = template.Defaults.Policies
		}
		generator, err := exercise.NewGenerator(cmd.Context(), template, flags.request, a.registry)
		if err != nil {
			return err
		}
		defer func() { a.printNotices(generator.Notices...) }()
		if flags.rosterPath != "" {
			return a.writeStudentExercises(cmd.Context(), generator, flags)
		}
		return a.writeSharedExercise(cmd.Context(), generator, flags)
	}
	return cmd
}

// writeSharedExercise writes one exercise for all students.
func (c console) writeSharedExercise(ctx context.Context, generator *exercise.Generator, flags *exerciseFlags) error {
	generatedExercise, err := generator.Generate(ctx, exercise.Student{})
	if err != nil {
		return err
	}
	var files []exerciseFile
	for _, output := range flags.listOutputs() {
		files = append(files, exerciseFile{exerciseOutput: output, exercises: []*exercise.Exercise{generatedExercise}})
	}
	if err := writeExerciseFiles(ctx, files); err != nil {
		return err
	}
	if flags.sheetPaths == nil {
		return c.printText(generatedExercise.FormatQuestionSheet())
	}
	return c.printText(flags.formatWrittenPaths())
}

// writeStudentExercises writes a variant for each student of the roster, and lists the students.
func (c console) writeStudentExercises(ctx context.Context, generator *exercise.Generator, flags *exerciseFlags) error {
	if flags.sheetPaths == nil && flags.keyPaths == nil {
		flags.sheetPaths, flags.keyPaths = []string{"sheets"}, []string{"keys"}
	} else if flags.sheetPaths == nil {
		return errors.New("--students with --key requires --out, as in --out sheets")
	}
	rosterText, readErr := scenarios.ReadTextFile(flags.rosterPath, exercise.MaxRosterBytes)
	students, parseErr := exercise.ParseRoster(rosterText, config.Source{Name: flags.rosterPath})
	if err := cmp.Or(readErr, parseErr, flags.validateStudentOutputs()); err != nil {
		return err
	}
	exercises, err := c.generateVariants(ctx, generator, students)
	if err != nil {
		return err
	}
	if err := writeExerciseFiles(ctx, listStudentFiles(flags.listOutputs(), exercises)); err != nil {
		return err
	}
	var rows [][]string
	for _, student := range students {
		rows = append(rows, []string{"  " + student.Variant, student.String()})
	}
	heading := joinLines(format.FormatCount(len(students), "student") + " in " + flags.rosterPath + ":")
	return c.printText(heading + formatColumns(rows, alignAllLeft) + flags.formatWrittenPaths())
}

func (c console) generateVariants(
	ctx context.Context, generator *exercise.Generator, students []exercise.Student,
) ([]*exercise.Exercise, error) {
	progress := c.startProgressBar("Generating")
	defer progress.stopRendering()
	exercises := make([]*exercise.Exercise, len(students))
	for i, student := range students {
		var err error
		if exercises[i], err = generator.Generate(ctx, student); err != nil {
			return nil, err
		}
		progress.setFraction(float64(i+1) / float64(len(students)))
	}
	return exercises, nil
}

func (f *exerciseFlags) formatWrittenPaths() string {
	message := joinLines("Wrote the questions to " + format.JoinList(f.sheetPaths) + ".")
	if f.keyPaths != nil {
		message += joinLines("Wrote the answers to " + format.JoinList(f.keyPaths) + ".")
	}
	return message
}
