// Package lessons embeds the built-in scenarios. Each is files/NN-topic/NN-name.toml, where NN is the sort key.
package lessons

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:embed files
var embeddedFiles embed.FS

// Default is the name of the lesson that opens when no scenario is named.
const Default = "demo"

// A Lesson is a built-in scenario.
type Lesson struct {
	Name, Topic string
	path        string
}

// ListAll returns the lessons, sorted by topic.
func ListAll() []Lesson {
	paths, _ := fs.Glob(embeddedFiles, "files/*/*.toml") // Glob fails only for a malformed pattern.
	lessons := make([]Lesson, len(paths))
	for i, filePath := range paths {
		_, topic, _ := strings.Cut(path.Base(path.Dir(filePath)), "-")
		_, name, _ := strings.Cut(strings.TrimSuffix(path.Base(filePath), ".toml"), "-")
		lessons[i] = Lesson{Name: name, Topic: strings.ReplaceAll(topic, "-", " "), path: filePath}
	}
	return lessons
}

// ListNames returns the names of the lessons, in the order of ListAll.
func ListNames() []string {
	var names []string
	for _, lesson := range ListAll() {
		names = append(names, lesson.Name)
	}
	return names
}

// Find returns the lesson with the given name, ignoring case.
func Find(name string) (Lesson, bool) {
	for _, lesson := range ListAll() {
		if strings.EqualFold(lesson.Name, name) {
			return lesson, true
		}
	}
	return Lesson{}, false
}

// Text returns the content of the lesson's scenario file.
func (l Lesson) Text() string {
	content, _ := embeddedFiles.ReadFile(l.path) // ListAll returns only paths that exist.
	return string(content)
}
