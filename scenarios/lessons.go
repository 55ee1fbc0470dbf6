package scenarios

import (
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/lessons"
)

// A Lesson is a built-in scenario with its title and description.
type Lesson struct {
	lessons.Lesson
	Title, About string
}

// ListLessons returns the built-in scenarios. It parses only the keys that precede each file's first table.
func ListLessons() []Lesson {
	var allLessons []Lesson
	for _, lesson := range lessons.ListAll() {
		header, _, _ := strings.Cut(lesson.Text(), "\n[")
		document, _ := config.ParseTOML([]byte(header), nil) // The tests parse every lesson.
		allLessons = append(allLessons, Lesson{
			Lesson: lesson,
			Title:  document.Table.Get("title").Text,
			About:  document.Table.Get("about").Text,
		})
	}
	return allLessons
}
