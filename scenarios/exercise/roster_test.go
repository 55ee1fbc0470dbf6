package exercise_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/scenarios/config"
	"schedlab/scenarios/exercise"
)

var studentsByRoster = map[string]string{
	"Ann Lee\r\n\r\n  Bo   Wu \r\n":                                      "[Ann Lee Bo Wu]",
	"Lee, Ann\n# dropped\nWu, Bo":                                        "[Lee, Ann Wu, Bo]",
	"Name\nLee, Ann\n\"Wu, Bo\"":                                         "[Lee, Ann Wu, Bo]",
	"Students\nNAME\nAnn Lee":                                            "[Ann Lee]",
	"7\tAnn Lee\n8\tBo Wu":                                               "[Ann Lee (7) Bo Wu (8)]",
	"ann@example.edu\nbo@example.edu":                                    "[ann@example.edu bo@example.edu]",
	"CS 101, spring\n;;\nStudent ID;Name;Grade\n7;Lee, Ann;1,5\n;;\n":    "[Lee, Ann (7)]",
	"First name,Surname,ID number,Email address\nAnn,Lee,,a@example.edu": "[Ann Lee (a@example.edu)]",
	"Name;Vorname;Matrikelnummer\nLee;Ann;7":                             "[Ann Lee (7)]",
	"| name | id |\n|---|---|\n| Ann Lee | 7.0 |":                        "[Ann Lee (7)]",
	"Name,Role\nAnn Lee,Student\nBo Wu,Student":                          "[Ann Lee Bo Wu]",
	"Ann Lee,Student\nBo Wu,Student":                                     "[Ann Lee, Student Bo Wu, Student]",
	"Student,ID\n    Points Possible,\n\"Lee, Ann\",7\n\"Lee, Ann\",8":   "[Lee, Ann (7) Lee, Ann (8)]",
	"name,id\nAnn \"Annie\" Lee,7":                                       `[Ann "Annie" Lee (7)]`,
}

func TestRosterFormats(t *testing.T) {
	for roster, expected := range studentsByRoster {
		students, err := exercise.ParseRoster(roster, config.Source{Name: "class.csv"})
		if actual := fmt.Sprint(students); err != nil || actual != expected {
			t.Errorf("ParseRoster(%q) = %s, %v; expected %s", roster, actual, err, expected)
		}
	}
}

func TestInvalidRostersAreReported(t *testing.T) {
	for roster, expected := range map[string]string{
		"Name,ID\n":                       "class.csv: the roster has no students",
		"Ann\nBo\nann":                    `class.csv:3: "ann" is also on line 1`,
		"name,id\nAnn,7\nBo,7":            `class.csv:3: "7" is also on line 2`,
		"name,id\nLee, Ann,7":             "class.csv:2: the row has 3 cells",
		"name,id\n\"Ann,7\nBo,8":          "class.csv:2: a quotation mark is not closed",
		"name,id,grade\n,,1":              "class.csv:2: the row has neither",
		"Ann\nJ\xf6rg":                    "class.csv:2: the line is not UTF-8",
		"Bo\n" + strings.Repeat("a", 201): "class.csv:2: the name and the ID exceed",
	} {
		_, err := exercise.ParseRoster(roster, config.Source{Name: "class.csv"})
		if err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("ParseRoster(%q): error = %v, expected %s", roster, err, expected)
		}
	}
}

func TestVariantsArePortableFileNames(t *testing.T) {
	students, err := exercise.ParseRoster("../../up\nCON\n-rf\n---\nO'Neil\nO Neil\n李 明", config.Source{})
	testkit.RequireNoError(t, err)
	var variants []string
	for _, student := range students {
		variants = append(variants, student.Variant)
	}
	if actual, expected := fmt.Sprint(variants), "[up student-con rf o-neil o-neil-2 李-明]"; actual != expected {
		t.Errorf("variants = %s, expected %s", actual, expected)
	}
}

func FuzzParseRoster(f *testing.F) {
	for roster := range studentsByRoster {
		f.Add(roster)
	}
	f.Fuzz(func(t *testing.T, roster string) {
		students, _ := exercise.ParseRoster(roster, config.Source{})
		isUsed := map[string]bool{}
		for _, student := range students {
			variant := student.Variant
			if isUsed[variant] || !filepath.IsLocal(variant) || strings.ContainsAny(variant, `./\ `) {
				t.Errorf("variant %q is repeated, or is not a plain file name", variant)
			}
			isUsed[student.Variant] = true
		}
	})
}
