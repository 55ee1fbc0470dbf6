package jobtable

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim"
)

// A Filter is a conjunction of terms. The zero Filter matches every row.
type Filter struct {
	Text  string
	terms []term
	// DependsOnTime reports that the result for a job depends on more than Row.Job.
	DependsOnTime bool
}

// A term is one condition of a Filter.
type term struct {
	isMatch   func(row *Row) bool
	isNegated bool
	// verbs contains the verbs of the events that the term matches, regardless of their job.
	verbs []string
}

var (
	// termPattern matches one term, which may contain quoted spaces.
	termPattern = regexp.MustCompile(`(?:"[^"]*"?|[^\s"])+`)
	// comparisonPattern splits a term into its key, its operator and its operand.
	comparisonPattern = regexp.MustCompile(`^(\w*)(!=|<=|>=|==|=|<|>)(.*)$`)
	// spacedOperatorPattern matches an operator that is surrounded by spaces, or else a quoted text.
	spacedOperatorPattern = regexp.MustCompile(`("[^"]*"?)|\s*(!=|<=|>=|==|=|<|>|,)\s*`)
)

// ParseFilter parses terms that are separated by spaces: KEY=VALUE with any comparison operator, or a text to search
// for in the text columns. A leading ! negates a term. clock formats the cells that a term compares as text.
func (s *Schema) ParseFilter(filterText string, clock sim.Clock) (Filter, error) {
	filter := Filter{Text: strings.TrimSpace(filterText)}
	for _, token := range termPattern.FindAllString(spacedOperatorPattern.ReplaceAllString(filterText, "$1$2"), -1) {
		expression, isNegated := strings.CutPrefix(token, "!")
		submatches := comparisonPattern.FindStringSubmatch(expression)
		if submatches == nil {
			searchText := strings.ToLower(strings.ReplaceAll(expression, `"`, ""))
			if searchText != "" {
				filter.terms = append(filter.terms,
					term{s.newTextSearch(searchText), isNegated, listMatchingVerbs(searchText)})
			}
			filter.DependsOnTime = filter.DependsOnTime || slices.Contains(sim.StateNames, searchText)
			continue
		}
		column, err := s.FindColumn(submatches[1])
		if err != nil {
			return Filter{}, err
		}
		operator := submatches[2]
		isMatch, err := newComparison(column, operator, strings.ReplaceAll(submatches[3], `"`, ""), clock)
		if err != nil {
			return Filter{}, fmt.Errorf("%s: %w", token, err)
		}
		filter.terms = append(filter.terms, term{isMatch: isMatch, isNegated: isNegated != (operator == "!=")})
		filter.DependsOnTime = filter.DependsOnTime || column.dependsOnTime
	}
	return filter, nil
}

// IsEmpty reports whether the filter has no terms.
func (f *Filter) IsEmpty() bool { return len(f.terms) == 0 }

// MatchesRow reports whether row satisfies every term.
func (f *Filter) MatchesRow(row *Row) bool { return f.MatchesEvent(row, "") }

// MatchesEvent is MatchesRow for an event of the row's job, whose verb a search text may also match.
func (f *Filter) MatchesEvent(row *Row, verb string) bool {
	for _, term := range f.terms {
		if (slices.Contains(term.verbs, verb) || term.isMatch(row)) == term.isNegated {
			return false
		}
	}
	return true
}

// SearchesVerbs reports whether an event may match although its job does not.
func (f *Filter) SearchesVerbs() bool {
	return slices.ContainsFunc(f.terms, func(term term) bool { return len(term.verbs) > 0 })
}

// listMatchingVerbs returns the event verbs that begin with searchText, unless searchText is shorter than
// minPrefixLength.
func listMatchingVerbs(searchText string) []string {
	const minPrefixLength = 4
	verbs := slices.Clone(sim.StateNames[sim.Completed:])
	for kind := range sim.Ended {
		verbs = append(verbs, sim.Event{Kind: kind}.Verb())
	}
	return slices.DeleteFunc(verbs, func(verb string) bool {
		return len(searchText) < minPrefixLength || !strings.HasPrefix(verb, searchText)
	})
}

// newTextSearch returns a predicate that is true if searchText, which is in lower case, is the name of the row's
// state, or a part of one of its job's informative text columns or of its user.
func (s *Schema) newTextSearch(searchText string) func(*Row) bool {
	textColumns := slices.DeleteFunc(s.SelectColumns(UserKey),
		func(column *Column) bool { return column.getNumber != nil || column.dependsOnTime })
	return func(row *Row) bool {
		for _, column := range textColumns {
			if strings.Contains(strings.ToLower(column.formatCell(row, sim.Clock{})), searchText) {
				return true
			}
		}
		return row.State != sim.Future && row.State.String() == searchText
	}
}

// newComparison returns the predicate for column, operator and operand. The operator != is treated as =, which accepts
// alternatives that are separated by commas.
func newComparison(column *Column, operator, operand string, clock sim.Clock) (func(*Row) bool, error) {
	alternatives := strings.Split(operand, ",")
	isEquality := !strings.ContainsAny(operator, "<>")
	switch {
	case slices.Contains(alternatives, ""):
		return nil, errors.New("a value is missing")
	case !isEquality && column.getNumber == nil:
		return nil, fmt.Errorf("%s is text, so it requires = or !=", column.Key)
	case !isEquality:
		bound, err := column.parseNumber(operand)
		acceptsLess, acceptsEqual := operator[0] == '<', len(operator) == 2
		return func(row *Row) bool {
			number := column.getNumber(row)
			return number < bound && acceptsLess || number > bound && !acceptsLess || number == bound && acceptsEqual
		}, err
	case column.getNumber == nil:
		return newTextEquality(column, alternatives, clock)
	}
	numbers := make([]float64, len(alternatives))
	for i, alternative := range alternatives {
		var err error
		if numbers[i], err = column.parseNumber(alternative); err != nil {
			return nil, err
		}
	}
	return func(row *Row) bool { return slices.Contains(numbers, column.getNumber(row)) }, nil
}

// newTextEquality returns a predicate that compares the cell of column with each of patterns, ignoring letter case.
// In a pattern, * matches any text. A reason matches if it contains the pattern, and a list if one element matches.
func newTextEquality(column *Column, patterns []string, clock sim.Clock) (func(*Row) bool, error) {
	patternParts := make([][]string, len(patterns))
	for i, pattern := range patterns {
		pattern = strings.ToLower(pattern)
		if column.Key == ReasonKey {
			pattern = "*" + pattern + "*"
		}
		if column.Key == StateKey && !strings.Contains(pattern, "*") && !slices.Contains(sim.StateNames, pattern) {
			return nil, suggest.NewUnknownNameError("state", pattern, sim.StateNames[sim.Waiting:])
		}
		patternParts[i] = strings.Split(pattern, "*")
	}
	return func(row *Row) bool {
		for element := range strings.SplitSeq(strings.ToLower(column.formatCell(row, clock)), ",") {
			if slices.ContainsFunc(patternParts,
				func(literalParts []string) bool { return matchesWildcards(element, literalParts) }) {
				return true
			}
		}
		return false
	}, nil
}

// matchesWildcards reports whether text consists of literalParts in order, with any text between them.
func matchesWildcards(text string, literalParts []string) bool {
	remainder, isMatch := strings.CutPrefix(text, literalParts[0])
	if len(literalParts) == 1 {
		return isMatch && remainder == ""
	}
	for i := 1; i < len(literalParts)-1 && isMatch; i++ {
		_, remainder, isMatch = strings.Cut(remainder, literalParts[i])
	}
	return isMatch && strings.HasSuffix(remainder, literalParts[len(literalParts)-1])
}
