package machines

import (
	"fmt"
	"slices"

	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
)

// Classes is the [class] table, which contains named defaults for job keys.
type Classes config.Table

// Names returns the class names, in document order.
func (c Classes) Names() []string {
	classNames := make([]string, len(c))
	for i, class := range c {
		classNames[i] = class.Key
	}
	return classNames
}

// ExpandJob returns jobKeys without the class key, preceded by the class's defaults that jobKeys does not override.
func (c Classes) ExpandJob(jobKeys config.Table) (config.Table, error) {
	className := jobKeys.Get("class")
	if className.Kind == config.Missing {
		return jobKeys, nil
	}
	classIndex, err := suggest.MatchName("class", className.Text, c.Names())
	if err != nil {
		return nil, className.Position.WrapError("", err)
	}
	isOverridden := func(field config.Field) bool { return jobKeys.Has(field.Key) }
	defaults := slices.DeleteFunc(slices.Clone(c[classIndex].Value.Table), isOverridden)
	return append(defaults, jobKeys.Without("class")...), nil
}

// ReadClasses validates the key names of each class. The values are validated when a job uses the class.
func (m *Model) ReadClasses(rawValue config.Value) (Classes, error) {
	classes, err := rawValue.ParseTable()
	if err != nil {
		return nil, rawValue.Position.WrapError("class", err)
	}
	for _, class := range classes {
		table, err := class.Value.ParseTable()
		if err == nil {
			err = m.JobKeys.VisitFields(table, func(int, config.Value) error { return nil })
		}
		if err != nil {
			return nil, class.Value.Position.WrapError(fmt.Sprintf("class %q", class.Key), err)
		}
	}
	return Classes(classes), nil
}
