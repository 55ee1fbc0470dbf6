package config_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"schedlab/internal/testkit"
	"schedlab/scenarios/config"
)

const sampleDocument = `title = "A \"lab\"\u001b"
about = '''
two
lines'''
"odd key".'a.b' = [1_000, -2.5, true, 1996-09-23T07:00:00, [], { x = {} }]
[class.big]
runtimes = { 2 = 120, 4 = "1m" }
[[machine.type]]
name = "T"
[[job]]
id = "A"
[[job]]
id = "B"
[job.runtimes]
1 = 5
`

func parseDocument(documentText string) (config.Value, error) {
	return config.ParseTOML([]byte(documentText), &config.Source{Name: "lab.toml"})
}

func TestValuesHaveLineNumbers(t *testing.T) {
	for _, lineEnding := range []string{"\n", "\r\n"} {
		document, err := parseDocument(strings.ReplaceAll(sampleDocument, "\n", lineEnding))
		testkit.RequireNoError(t, err)
		jobs := document.Table.Get("JOB").Items
		var actualPositions []string
		for _, value := range []config.Value{
			document.Table.Get("odd key"), jobs[0], jobs[0].Table.Get("id"), jobs[1].Table.Get("id"),
			jobs[1].Table.Get("runtimes").Table.Get("1"),
		} {
			actualPositions = append(actualPositions, value.Position.String())
		}
		expectedPositions := []string{"lab.toml:5", "lab.toml:10", "lab.toml:11", "lab.toml:13", "lab.toml:15"}
		if !slices.Equal(actualPositions, expectedPositions) {
			t.Errorf("positions = %v, expected %v", actualPositions, expectedPositions)
		}
	}
}

func TestParsePreservesKeyOrderAndLiteralText(t *testing.T) {
	for documentText, expectedText := range map[string]string{
		"z = 1.50\na = 1e3\nm = 0x1F\nk = +1_000":      "{ z = 1.50, a = 1e3, m = 0x1F, k = +1000 }",
		"a = 2024-03-01 09:30:00 # b = 1":              "{ a = 2024-03-01 09:30:00 }",
		"a = '''[[{ # \n''''\nb = \"\"\"]\\\"\"\"\"\"": `{ a = "[[{ # \u000A'", b = "]\"\"" }`,
		`"\u0061".b = 'x'` + "\na.'c d' = 'y'":         `{ a = { b = "x", "c d" = "y" } }`,
		"\uFEFFa = 1":                                  "{ a = 1 }",
		// The decoder's result omits a.x.
		"[[j]]\na = []\n[[j]]\na.x = 'p'\na.y = 'q'": `{ j = [{ a = [] }, { a = { x = "p", y = "q" } }] }`,
		// TOML 1.1.
		"a = {\n  b = 1, # comment\n  c = 2,\n}": "{ a = { b = 1, c = 2 } }",
		`a = "\e\x41"`:                           `{ a = "\u001BA" }`,
		"a = 09:30\nb = 2024-03-01T09:30":        "{ a = 09:30, b = 2024-03-01T09:30 }",
	} {
		document, err := parseDocument(documentText)
		if actualText := document.FormatInline(); err != nil || actualText != expectedText {
			t.Errorf("%q parses as %s, %v; expected %s", documentText, actualText, err, expectedText)
		}
	}
}

// isErrorAt reports whether err is at position and contains substring.
func isErrorAt(err error, position, substring string) bool {
	return err != nil && strings.HasPrefix(err.Error(), position+": ") && strings.Contains(err.Error(), substring)
}

func TestSyntaxErrorsHaveLineNumbers(t *testing.T) {
	for secondLine, expectedError := range map[string]string{
		`b = "open`:          "strings cannot contain newlines",
		"[job":               "to end table name",
		"b =":                "b has no value",
		"b 5":                "key = value",
		"b = 10m":            `as in b = "10m"`,
		"b = [1 2]":          "expected a comma",
		`b = "C:\logs"`:      "single quotes",
		"\xe9 = 1":           "save the file as UTF-8",
		"\x01":               "control character",
		"a = 2":              "key a is already defined",
		"b = {c.d=1, c=2}":   "key c is already defined",
		"[a]":                "key a is already defined",
		"b = 2024-13-01":     "invalid datetime",
		"b = {c=1} trailing": "to end with a newline",
	} {
		for _, suffix := range []string{"\nz = 1\n", "\r\nz = 1\r\n"} {
			_, err := parseDocument("a = 1\n" + secondLine + suffix)
			if !isErrorAt(err, "lab.toml:2", expectedError) {
				t.Errorf("%q: error = %v, expected %q on line 2", secondLine+suffix, err, expectedError)
			}
		}
	}
}

func TestRepeatedHeaderIsReportedBeforeItsKeys(t *testing.T) {
	_, err := parseDocument("[job]\nid = 1\n[job]\nid = 2\n")
	if !isErrorAt(err, "lab.toml:3", "double brackets") {
		t.Errorf("error = %v, expected a suggestion of double brackets on line 3", err)
	}
}

// The decoder allocates gigabytes for these documents, so the allocated byte count indicates whether it ran.
func TestLimitsApplyBeforeDecoding(t *testing.T) {
	const maxAllocatedBytes = 50 << 20
	nestedTables := strings.Repeat("{a=", 4000) + "1" + strings.Repeat("}", 4000)
	for _, testCase := range []struct{ text, expected string }{
		{"a = " + nestedTables, "more than 16 deep"},
		{"s = '''\n''''\na = " + nestedTables, "more than 16 deep"},
		{`s = "\\" # "` + "\na = " + nestedTables, "more than 16 deep"},
		{"a = [?, " + nestedTables + "]", "expected value"},
		{"a = " + strings.Repeat("[", 1e6), "more than 16 deep"},
		{"a" + strings.Repeat(".a", 1e5) + "= 1", "more than 16 deep"},
		{"[a" + strings.Repeat(".a", 1e5) + "]", "more than 16 deep"},
		{strings.Repeat("k", 1e6) + " = [" + strings.Repeat("[],", 1e4) + "]", "more than 128 MB"},
	} {
		documentText, expectedError := testCase.text, testCase.expected
		var statsBefore, statsAfter runtime.MemStats
		runtime.ReadMemStats(&statsBefore)
		_, err := parseDocument(documentText)
		runtime.ReadMemStats(&statsAfter)
		if err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("%.40q: error = %.200v, expected %q", documentText, err, expectedError)
		}
		if allocatedBytes := statsAfter.TotalAlloc - statsBefore.TotalAlloc; allocatedBytes > maxAllocatedBytes {
			t.Errorf("%.40q: allocated %d bytes, expected at most %d", documentText, allocatedBytes, maxAllocatedBytes)
		}
	}
}

// areValuesEqual compares a and b, ignoring positions and the order of keys, which FormatTOML changes.
func areValuesEqual(a, b config.Value) bool {
	for _, field := range a.Table {
		isEqualField := func(otherField config.Field) bool {
			return field.Key == otherField.Key && areValuesEqual(field.Value, otherField.Value)
		}
		if !slices.ContainsFunc(b.Table, isEqualField) {
			return false
		}
	}
	return a.Kind == b.Kind && a.Text == b.Text && len(a.Table) == len(b.Table) &&
		slices.EqualFunc(a.Items, b.Items, areValuesEqual)
}

func FuzzTOMLRoundTrip(f *testing.F) {
	examples := []string{sampleDocument, "a = []\n[a.b]\n[[a]]\nc = 1"}
	testkit.FuzzText(f, examples, 400, func(t *testing.T, documentText string) {
		document, err := parseDocument(documentText)
		if err != nil {
			return
		}
		formattedText := document.Table.FormatTOML()
		if reparsedDocument, err := parseDocument(formattedText); !areValuesEqual(document, reparsedDocument) {
			t.Fatalf("%q is formatted as %q, which parses as a different document, %v", documentText, formattedText,
				err)
		}
	})
}

// hasDecodedStrings reports whether each string under value equals its counterpart in decodedValue, if it has one.
func hasDecodedStrings(value config.Value, decodedValue any) bool {
	switch decoded := decodedValue.(type) {
	case string:
		return value.Kind == config.String && value.Text == decoded
	case map[string]any:
		return !slices.ContainsFunc(value.Table, func(field config.Field) bool {
			return !hasDecodedStrings(field.Value, decoded[field.Key])
		})
	case []any:
		return slices.EqualFunc(value.Items, decoded, hasDecodedStrings)
	}
	return true
}

// The decoder does not receive the plain pairs of a document, so this compares with its result for the whole text.
func FuzzTOMLAgreesWithDecoder(f *testing.F) {
	examples := []string{
		sampleDocument, "a = 1 # c\nb = '' \r\nc = { d = 0.5, e = \"\", f = [{ g = 10 }] }\n[h]\ni = 01",
	}
	testkit.FuzzText(f, examples, 400, func(t *testing.T, documentText string) {
		document, err := parseDocument(documentText)
		if err != nil {
			return
		}
		var decodedValue any
		_, err = toml.Decode(documentText, &decodedValue)
		if err != nil || !hasDecodedStrings(document, decodedValue) {
			t.Fatalf("%q is accepted, but the decoder returns %v, %v", documentText, decodedValue, err)
		}
	})
}
