package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"schedlab/internal/suggest"
	"schedlab/policies/binding"
	"schedlab/policies/python"
	"schedlab/policies/starlark"
	"schedlab/scenarios/lessons"
	"schedlab/ui/export"
)

func (a *app) newScaffoldCommand() *cobra.Command {
	templateNames := append([]string{"policy"}, lessons.ListNames()...)
	cmd := &cobra.Command{
		Use:       "new policy|LESSON [FILE]",
		Short:     "Write a starter policy, or a copy of a lesson, to a new file",
		Args:      requireArgCount(1, 2),
		ValidArgs: templateNames,
		Example: "  schedlab new policy           writes mine.star\n  schedlab new policy mine.py --model cpu\n" +
			"  schedlab new demo week1.toml",
	}
	modelName := cmd.Flags().String("model", "batch", "the `MODEL` of the machine that the starter policy schedules")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		i, err := suggest.MatchName("lesson", args[0], templateNames)
		if err != nil {
			return err
		}
		path := append(args, "")[1]
		if lesson, ok := lessons.Find(templateNames[i]); ok {
			return a.createFile(cmp.Or(path, lesson.Name), ".toml", lesson.Text())
		}
		model, err := findScriptModel(*modelName)
		if err != nil {
			return err
		}
		path, extension := cmp.Or(path, "mine"), starlark.Extension
		if strings.EqualFold(filepath.Ext(path), python.Extension) {
			extension = python.Extension
		} else if filepath.Ext(path) == "" {
			path += extension
		}
		return a.createFile(path, extension, model.FormatTemplate(filepath.Base(path)), "--policy")
	}
	return cmd
}

func findScriptModel(modelName string) (binding.Model, error) {
	models := binding.ListModels()
	modelNames := make([]string, len(models))
	for i, model := range models {
		modelNames[i] = model.Name
	}
	i, err := suggest.MatchName("script model", modelName, modelNames)
	if err != nil {
		return binding.Model{}, err
	}
	return models[i], nil
}

// createFile writes content to path, and never overwrites a file. openFlags precede path in the suggested command that
// opens the file.
func (c console) createFile(path, extension, content string, openFlags ...string) error {
	switch actualExtension := filepath.Ext(path); {
	case actualExtension == "":
		path += extension
	case !strings.EqualFold(actualExtension, extension):
		return fmt.Errorf("%s: the name must end in %s", path, extension)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and was not overwritten; pass another name as the last argument", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err := cmp.Or(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	openArgs := export.QuoteShellArguments(append(openFlags, path)...)
	return c.printText(joinLines("Wrote " + path + ". Edit it while it is open in: schedlab " + openArgs))
}
