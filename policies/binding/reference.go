package binding

import (
	"fmt"
	"strings"
)

// A member is the documentation of one attribute or method. valueType is empty for a method.
type member struct{ name, usage, valueType, help string }

// A typeReference is the documentation of one objectType.
type typeReference struct {
	variableName string
	members      []member
}

func (t *objectType[T]) buildReference() typeReference {
	reference := typeReference{variableName: t.variableName}
	for _, declaration := range t.attributes {
		usage := t.variableName + "." + declaration.name
		reference.members = append(reference.members,
			member{declaration.name, usage, declaration.valueType, declaration.help})
	}
	for _, declaration := range t.methods {
		usage := fmt.Sprintf("%s.%s(%s)", t.variableName, declaration.name, strings.Join(declaration.params, ", "))
		reference.members = append(reference.members,
			member{name: declaration.name, usage: usage, help: declaration.help})
	}
	return reference
}

// FormatReference returns the attributes and the methods of the model's types as Markdown tables.
func (m Model) FormatReference() string {
	var tables []string
	for _, reference := range m.listReferences() {
		var attributeRows, methodRows string
		for _, typeMember := range reference.members {
			if typeMember.valueType == "" {
				methodRows += fmt.Sprintf("| `%s` | %s |\n", typeMember.usage, typeMember.help)
			} else {
				attributeRows += fmt.Sprintf("| `%s` | %s | %s |\n", typeMember.usage, typeMember.valueType,
					typeMember.help)
			}
		}
		tables = append(tables, "| attribute | type | value |\n|---|---|---|\n"+attributeRows)
		if methodRows != "" {
			tables = append(tables, "| method | effect |\n|---|---|\n"+methodRows)
		}
	}
	return strings.Join(tables, "\n")
}

// templateHeader is the start of each starter policy. Its arguments are the model's name and the file's name.
const templateHeader = `# A policy of the %s machine. ` +
	`The workbench reruns it to the same simulation time after each save:
#
#   schedlab SCENARIO --policy %[2]s
#
# Times are in seconds. With --policy %[2]s:key=2, params is {"key": 2}. print writes to the event log.
#
`

// FormatTemplate returns the starter policy for the file fileName. It is valid Starlark and valid Python.
func (m Model) FormatTemplate(fileName string) string {
	var template strings.Builder
	fmt.Fprintf(&template, templateHeader, m.Name, sanitizeLine(fileName))
	references := m.listReferences()
	for _, typeMember := range references[0].members {
		summary, _, _ := strings.Cut(strings.ReplaceAll(typeMember.help, "`", ""), ". ")
		fmt.Fprintf(&template, "#   %-28s%s\n", removeOptionalParams(typeMember.usage),
			strings.TrimSuffix(summary, "."))
	}
	const namesPerLine = 9
	for _, reference := range references[1:] {
		fmt.Fprintf(&template, "#   %-28s", reference.variableName)
		for i, typeMember := range reference.members {
			switch {
			case i > 0 && i%namesPerLine == 0:
				fmt.Fprintf(&template, ",\n#   %-28s", "")
			case i > 0:
				template.WriteString(", ")
			}
			template.WriteString(typeMember.name)
		}
		template.WriteString("\n")
	}
	return template.String() + "\n" + m.templateBody
}

// removeOptionalParams converts "s.start(job, on=None)" to "s.start(job)".
func removeOptionalParams(usage string) string {
	beforeDefault, _, hasDefault := strings.Cut(usage, "=")
	if !hasDefault {
		return usage
	}
	return beforeDefault[:strings.LastIndex(beforeDefault, ",")] + ")"
}
