package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"schedlab/sim/format"
)

// Args contains the arguments of a command.
type Args struct {
	Positional []string
	// Fields contains the arguments of the form key=value.
	Fields Table
}

// ParseArgs splits argumentText at whitespace outside quotes and brackets. The Position of every value is set to
// position.
func ParseArgs(argumentText string, position Position) (Args, error) {
	var args Args
	remainingText := strings.TrimSpace(argumentText)
	for remainingText != "" {
		if len(args.Positional)+len(args.Fields) == MaxKeys {
			return Args{}, fmt.Errorf("the command has more than %s arguments", format.GroupThousands(MaxKeys))
		}
		endOffset, err := findArgumentEnd(remainingText)
		if err != nil {
			return Args{}, err
		}
		if err := args.addArgument(remainingText[:endOffset], position); err != nil {
			return Args{}, err
		}
		remainingText = strings.TrimSpace(remainingText[endOffset:])
	}
	return args, nil
}

func (args *Args) addArgument(argument string, position Position) error {
	if key, valueText, hasEquals := strings.Cut(argument, "="); hasEquals && !strings.ContainsAny(key, `"'`) {
		argumentValue, err := ParseInlineValue(valueText, position)
		args.Fields = append(args.Fields, Field{Key: key, Value: argumentValue})
		return err
	}
	argumentValue, err := ParseInlineValue(argument, position)
	if err != nil {
		return err
	}
	positionalText, err := argumentValue.ParseString()
	args.Positional = append(args.Positional, positionalText)
	return err
}

// findArgumentEnd returns the length of the first argument in argumentText.
func findArgumentEnd(argumentText string) (int, error) {
	var openQuote, previousChar rune
	bracketDepth, isEscaped := 0, false
	for offset, char := range argumentText {
		switch {
		case isEscaped:
			isEscaped = false
		case openQuote != 0:
			isEscaped = char == '\\' && openQuote == '"'
			if char == openQuote {
				openQuote = 0
			}
		case (char == '"' || char == '\'') && (previousChar == 0 || previousChar == '=' || bracketDepth > 0):
			openQuote = char
		case strings.ContainsRune("[{(", char):
			bracketDepth++
		case strings.ContainsRune("]})", char):
			bracketDepth--
		case unicode.IsSpace(char) && bracketDepth <= 0:
			return offset, nil
		}
		previousChar = char
	}
	if openQuote != 0 || bracketDepth > 0 {
		return 0, errors.New("a quote or a bracket is not closed")
	}
	return len(argumentText), nil
}
