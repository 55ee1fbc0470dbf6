//go:build unix

package main

import (
	"fmt"
	"io"
	"text/template"
)

// loadShapeTemplate parses the template shapeName in directory. A shape is a scenario template whose only parameter is
// its size.
func loadShapeTemplate(directory, shapeName string) *template.Template {
	fileName := shapeName + ".toml.tmpl"
	functions := template.FuncMap{
		"add": func(a, b int) int { return a + b },
		"mul": func(a, b int) int { return a * b },
		"div": func(dividend, divisor int) int { return dividend / divisor },
		"mod": func(dividend, divisor int) int { return dividend % divisor },
	}
	return requireValue(template.New(fileName).Funcs(functions).ParseFiles(directory + "/" + fileName))
}

// prepareShape returns the path of the scenario that has the shape shapeName at size.
func (s *suite) prepareShape(shapeName string, size int) string {
	return s.prepareFile(fmt.Sprint(shapeName, "-", size, ".toml"), func(output io.Writer) error {
		return loadShapeTemplate("bench/shapes", shapeName).Execute(output, size)
	})
}
