package sandbox

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"schedlab/internal/tracing"
)

// describeVariable formats value, and each of attributeNames that is a data attribute of value.
func describeVariable(name string, value starlark.Value, attributeNames []string) tracing.Variable {
	variable := tracing.Variable{Name: name, Value: formatBounded(value)}
	object, hasAttributes := value.(starlark.HasAttrs)
	if !hasAttributes {
		return variable
	}
	definedNames := object.AttrNames()
	for _, attributeName := range attributeNames {
		if !slices.Contains(definedNames, attributeName) {
			continue
		}
		attribute, err := object.Attr(attributeName)
		if _, isMethod := attribute.(starlark.Callable); err == nil && attribute != nil && !isMethod {
			variable.Fields = append(variable.Fields,
				tracing.Variable{Name: attributeName, Value: formatBounded(attribute)})
		}
	}
	return variable
}

// formatBounded returns at most tracing.MaxValueLength bytes of the representation of value, in time proportional to
// that length. A truncated sequence ends with its length.
func formatBounded(value starlark.Value) string {
	var formatter valueFormatter
	formatter.writeValue(value)
	if !formatter.isFull() {
		return formatter.String()
	}
	prefix := strings.ToValidUTF8(formatter.String()[:tracing.MaxValueLength], "") + "…"
	if length := starlark.Len(value); length >= 0 {
		return prefix + " (length " + strconv.Itoa(length) + ")"
	}
	return prefix
}

// A valueFormatter stops at tracing.MaxValueLength, which also bounds its recursion on a cyclic value.
type valueFormatter struct{ strings.Builder }

func (f *valueFormatter) isFull() bool { return f.Len() > tracing.MaxValueLength }

func (f *valueFormatter) writeValue(value starlark.Value) {
	switch value := value.(type) {
	case starlark.String:
		f.WriteString(value[:min(len(value), tracing.MaxValueLength)].String())
	case starlark.Bytes:
		f.WriteString(value[:min(len(value), tracing.MaxValueLength)].String())
	case starlark.Tuple:
		closingText := ")"
		if len(value) == 1 {
			closingText = ",)"
		}
		f.writeElements("(", value.Elements(), closingText, f.writeElement)
	case *starlark.List:
		f.writeElements("[", value.Elements(), "]", f.writeElement)
	case *starlark.Set:
		f.writeElements("set([", value.Elements(), "])", f.writeValue)
	case *starlark.Dict:
		f.writeElements("{", starlark.Elements(value), "}", func(key starlark.Value) {
			mappedValue, _, _ := value.Get(key) // key is in the dict, so it is hashable.
			f.writeValue(key)
			f.WriteString(": ")
			f.writeValue(mappedValue)
		})
	default:
		f.WriteString(value.String())
	}
}

// writeElement abbreviates a host object such as <job C> to C, so that a queue fits in a pane.
func (f *valueFormatter) writeElement(element starlark.Value) {
	if _, isContainer := element.(starlark.Iterable); !isContainer && starlark.Len(element) < 0 {
		if name, isHostObject := strings.CutPrefix(element.String(), "<"+element.Type()+" "); isHostObject {
			f.WriteString(strings.TrimSuffix(name, ">"))
			return
		}
	}
	f.writeValue(element)
}

func (f *valueFormatter) writeElements(
	openingText string, elements iter.Seq[starlark.Value], closingText string, writeElement func(starlark.Value),
) {
	f.WriteString(openingText)
	separator := ""
	for element := range elements {
		if f.isFull() {
			return
		}
		f.WriteString(separator)
		writeElement(element)
		separator = ", "
	}
	f.WriteString(closingText)
}
