package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// FormatTOML returns the table as an editable TOML document. Unlike the toml package's encoder, it preserves the order
// of keys and the text of literals.
func (t Table) FormatTOML() string {
	var output strings.Builder
	t.writeSection(&output, "")
	return strings.TrimLeft(output.String(), "\n")
}

// isTableList reports whether v is written as a sequence of [[header]] sections.
func (v Value) isTableList() bool {
	isOtherKind := func(element Value) bool { return element.Kind != Nested }
	return v.Kind == List && len(v.Items) > 0 && !slices.ContainsFunc(v.Items, isOtherKind)
}

// isSection reports whether v, a child of the table at pathPrefix, is written under a [header]. Deeper tables, such
// as a job's runtimes, are written inline.
func (v Value) isSection(pathPrefix string) bool {
	return v.Kind == Nested && (pathPrefix == "" || pathPrefix == "class.")
}

// writeSection writes the key-value pairs of t, then its subsections. pathPrefix is empty or ends in a dot.
func (t Table) writeSection(output *strings.Builder, pathPrefix string) {
	for _, field := range t {
		if !field.Value.isSection(pathPrefix) && !field.Value.isTableList() {
			fmt.Fprintf(output, "%s = %s\n", formatKey(field.Key), field.Value.formatValue(true))
		}
	}
	for _, field := range t {
		path := pathPrefix + formatKey(field.Key)
		if field.Value.isSection(pathPrefix) {
			fmt.Fprintf(output, "\n[%s]\n", path)
			field.Value.Table.writeSection(output, path+".")
		} else if field.Value.isTableList() {
			for _, element := range field.Value.Items {
				fmt.Fprintf(output, "\n[[%s]]\n", path)
				element.Table.writeSection(output, path+".")
			}
		}
	}
}

// FormatInline returns v as one argument of a command, in a form that ParseInlineValue accepts.
func (v Value) FormatInline() string {
	requiresQuotes := func(char rune) bool {
		return unicode.IsSpace(char) || unicode.IsControl(char) || strings.ContainsRune(`"'[]{}()=`, char)
	}
	if v.Kind == String && v.Text != "" && !strings.ContainsFunc(v.Text, requiresQuotes) {
		return v.Text
	}
	return v.formatValue(false)
}

func (v Value) formatValue(allowMultiline bool) string {
	var formattedElements []string
	switch v.Kind {
	case List:
		for _, element := range v.Items {
			formattedElements = append(formattedElements, element.formatValue(false))
		}
		return "[" + strings.Join(formattedElements, ", ") + "]"
	case Nested:
		for _, field := range v.Table {
			formattedElements = append(formattedElements, formatKey(field.Key)+" = "+field.Value.formatValue(false))
		}
		return "{ " + strings.Join(formattedElements, ", ") + " }"
	case Literal, Sampled:
		text, _ := v.ParseString() // fails only for a list or a table
		return text
	default:
		if allowMultiline && isMultilineLiteral(v.Text) {
			return "'''\n" + v.Text + "'''"
		}
		return quoteString(v.Text)
	}
}

func formatKey(key string) string {
	if key != "" && (&tokenizer{text: key}).readBareKey() == key {
		return key
	}
	return quoteString(key)
}

// isMultilineLiteral reports whether text has multiple lines and requires no escape in a multi-line literal string.
func isMultilineLiteral(text string) bool {
	requiresEscape := func(char rune) bool { return unicode.IsControl(char) && char != '\n' && char != '\t' }
	return strings.Contains(text, "\n") && !strings.Contains(text, "''") &&
		!strings.ContainsFunc(text, requiresEscape) && utf8.ValidString(text)
}

// quoteString returns text as a single-line basic string.
func quoteString(text string) string {
	quotedBytes := []byte{'"'}
	for _, char := range text {
		switch {
		case char == '"' || char == '\\':
			quotedBytes = append(quotedBytes, '\\', byte(char))
		case unicode.IsControl(char):
			quotedBytes = fmt.Appendf(quotedBytes, `\u%04X`, char)
		default:
			quotedBytes = utf8.AppendRune(quotedBytes, char)
		}
	}
	return string(quotedBytes) + `"`
}
