package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"schedlab/sim/format"
)

// The limits of a document. They bound the memory and time of decoding.
const (
	// MaxNesting is the maximum depth of tables and lists.
	MaxNesting = 16
	// MaxKeys is the maximum number of keys in one table.
	MaxKeys = 2000
	// MaxValues is the maximum number of values in a document.
	MaxValues = 2_000_000
	// maxPathBytes limits the total length of the dotted paths of all values. The decoder formats the full path of
	// every value, so a long table name with many values would require quadratic time.
	maxPathBytes = 128 << 20
)

// ParseTOML decodes content, a TOML 1.1 document, into a table in which every value has its position in source. The
// toml package validates the syntax and decodes the strings. It enforces no limits, and preserves neither the literal
// text of a number nor the line of each list entry, so an outliner provides those.
func ParseTOML(content []byte, source *Source) (Value, error) {
	documentText := strings.TrimPrefix(string(content), "\uFEFF")
	if estimateValueCount(documentText) > MaxValues {
		return Value{}, Position{Source: source}.Errorf(
			"the document has more than %s values; put a workload of this size in a [trace]",
			format.GroupThousands(MaxValues))
	}
	if err := checkEncoding(documentText); err != nil {
		return Value{}, err.toError(documentText, source)
	}
	root, residual, outlineErr := buildOutline(documentText, source)
	if outlineErr != nil {
		return Value{}, refineOutlineError(documentText, outlineErr).toError(documentText, source)
	}
	if _, err := decodeDocument(residual); err != nil {
		// The offset of an error must refer to the whole document.
		_, documentErr := decodeDocument(documentText)
		return Value{}, cmp.Or(documentErr, err).toError(documentText, source)
	}
	return root, nil
}

// estimateValueCount returns an upper bound on the number of values in documentText, without parsing it.
func estimateValueCount(documentText string) int {
	separatorCount := 0
	for _, separator := range []string{"=", ",", ".", "["} {
		separatorCount += strings.Count(documentText, separator)
	}
	return separatorCount
}

// decodeDocument runs the decoder on documentText, which must be within the limits.
func decodeDocument(documentText string) (decodedValue any, syntaxErr *syntaxError) {
	defer func() {
		// The decoder panics on an inconsistency in its own state.
		if panicValue := recover(); panicValue != nil {
			syntaxErr = &syntaxError{offset: unknownOffset, message: fmt.Sprint("invalid TOML: ", panicValue)}
		}
	}()
	if _, err := toml.Decode(documentText, &decodedValue); err != nil {
		return nil, convertDecoderError(err)
	}
	return decodedValue, nil
}

// decodeScalar decodes scalarText, the TOML text of one value. It returns nil if scalarText is invalid.
func decodeScalar(scalarText string) any {
	decodedValue, _ := decodeDocument("v=" + scalarText)
	table, _ := decodedValue.(map[string]any)
	return table["v"]
}

// ParseInlineValue parses valueText from a command, a flag or a cell. Text that starts with a quote or a bracket is
// parsed as TOML; any other text is literal. The Position of the value and all its children is set to position.
func ParseInlineValue(valueText string, position Position) (Value, error) {
	if isPlainNumber(valueText) {
		return Value{Kind: Literal, Text: valueText, Position: position}, nil
	}
	if strings.IndexAny(valueText, `"'[{`) != 0 {
		valueKind := String
		if _, err := strconv.ParseFloat(valueText, 64); err == nil && decodeScalar(valueText) != nil {
			valueKind = Literal
		}
		return Value{Kind: valueKind, Text: valueText, Position: position}, nil
	}
	document, err := ParseTOML([]byte("v="+valueText), nil)
	if len(document.Table) > 1 {
		err = fmt.Errorf("%q is more than one value", valueText)
	}
	parsedValue := document.Table.Get("v")
	setPositions(&parsedValue, position)
	return parsedValue, position.WrapError("", err)
}

// setPositions sets the position of value and of all its children.
func setPositions(value *Value, position Position) {
	value.Position = position
	for i := range value.Items {
		setPositions(&value.Items[i], position)
	}
	for i := range value.Table {
		setPositions(&value.Table[i].Value, position)
	}
}
