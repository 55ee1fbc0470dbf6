package sandbox

import "strings"

// A pythonIdiomHint contains the replacement for a Python feature that Starlark does not support. The substring pattern
// detects the feature.
type pythonIdiomHint struct{ pattern, advice string }

// syntaxHints are matched against the source line of a syntax error.
var syntaxHints = []pythonIdiomHint{
	{" import ", "there is no import, and math is predeclared"},
	{" is ", "write == None or != None"},
	{" global ", "store persistent state in s.memory"},
	{" class ", "there are no classes; use dicts"},
	{" try:", "there is no try"},
	{" raise ", `write fail("…")`},
	{" del ", "write pop"},
	{"**", "write math.pow(x, y)"},
	{`f"`, `there are no f-strings; write "%s" % x`},
}

const formatSpecAdvice = `formats have no widths or precisions; write "%s" % round(x, 2)`

// runtimeHints are matched against the message of an evaluation error, because the interpreter's errors have no types.
var runtimeHints = []pythonIdiomHint{
	{"frozen", "globals are constants; store mutable state in s.memory"},
	{"unknown conversion", formatSpecAdvice},
	{"format spec", formatSpecAdvice},
	{"no .sort field", "write jobs = sorted(jobs, key = …)"},
	{"no .reverse field", "write jobs = reversed(jobs)"},
}

// findHint returns the advice of the first of hints that matches text, in parentheses, or "".
func findHint(text string, hints []pythonIdiomHint) string {
	for _, hint := range hints {
		if strings.Contains(text, hint.pattern) {
			return " (" + hint.advice + ")"
		}
	}
	return ""
}
