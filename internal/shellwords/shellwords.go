// Package shellwords splits a command line into words, without running a shell.
package shellwords

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLength is in bytes.
	maxLength = 64 << 10
	// maxBracketCount bounds the recursion depth of the parser.
	maxBracketCount = 100
)

// Split splits commandLine by shell quoting rules. It performs no expansion, so commandLine cannot read variables or
// files, or run commands.
func Split(commandLine string) ([]string, error) {
	if len(commandLine) > maxLength {
		return nil, fmt.Errorf("the command line exceeds the limit of %d KiB", maxLength>>10)
	}
	if !strings.ContainsAny(commandLine, "\"'\\#$`") {
		return strings.Fields(commandLine), nil
	}
	if strings.Count(commandLine, "(")+strings.Count(commandLine, "{") > maxBracketCount {
		return nil, fmt.Errorf("the command line exceeds the limit of %d brackets", maxBracketCount)
	}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(commandLine)) {
		if err != nil {
			return nil, fmt.Errorf("invalid quoting: %w", err)
		}
		unquotedWord, err := unquoteWord(commandLine, word)
		if err != nil {
			return nil, err
		}
		words = append(words, unquotedWord)
	}
	return words, nil
}

// unquoteWord removes the quotes of word. If word contains an expansion, it returns its source text.
func unquoteWord(commandLine string, word *syntax.Word) (string, error) {
	hasExpansion := false
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst, *syntax.ExtGlob:
			hasExpansion = true
		}
		return !hasExpansion
	})
	if sourceText := commandLine[word.Pos().Offset():word.End().Offset()]; hasExpansion ||
		strings.HasPrefix(sourceText, "~") {
		return sourceText, nil
	}
	return expand.Literal(&expand.Config{Env: expand.ListEnviron()}, word)
}
