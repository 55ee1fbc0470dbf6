package config

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/container"
	"schedlab/sim/format"
)

// An outliner records the information that the decoder discards: the order and line of each key, and the text of each
// literal. It enforces the limits, so it runs before the decoder. It does not validate a scalar.
type outliner struct {
	tokenizer
	source *Source
	// lineOffset is the offset of the most recent key, and lineNumber is its line. A value has the line of the
	// preceding key.
	lineNumber, lineOffset int
	// statementOffset is the start of the current header or top-level key-value pair.
	statementOffset int
	// totalPathBytes is the total path length of all values scanned so far.
	totalPathBytes int
	residual       residualText
	// err is the first error. It terminates every loop.
	err *syntaxError
}

// A node is a value of the outline, with the depth and the length of its dotted path.
type outlineNode struct {
	*Value
	depth, pathBytes int
}

// buildOutline returns the root table of documentText, and the residualText that the decoder must still validate.
func buildOutline(documentText string, source *Source) (Value, string, *syntaxError) {
	scanner := &outliner{tokenizer: tokenizer{text: documentText}, source: source, lineNumber: 1}
	root := outlineNode{Value: &Value{Kind: Nested, Position: Position{Source: source}}}
	section := root
	for scanner.err == nil && scanner.skipToNextItem() {
		scanner.statementOffset = scanner.offset
		switch {
		case scanner.consumeToken("[["):
			section = scanner.scanListHeader(root)
		case scanner.consumeToken("["):
			section = scanner.scanTableHeader(root)
		default:
			scanner.scanPair(section, false)
		}
	}
	return *root.Value, scanner.residual.finishText(documentText), scanner.err
}

func (o *outliner) getPosition() Position { return Position{Source: o.source, Line: o.lineNumber} }

// setError records an error at the most recent key, unless an error is already recorded.
func (o *outliner) setError(messageFormat string, args ...any) {
	if o.err == nil {
		o.err = &syntaxError{offset: o.lineOffset, message: fmt.Sprintf(messageFormat, args...)}
	}
}

// setUnexpectedTokenError records that expectedToken is not at the current offset.
func (o *outliner) setUnexpectedTokenError(expectedToken string) {
	// sufficient for the decoder to describe the token, and too short for expensive nesting
	const lookaheadBytes = 64
	if o.err == nil {
		o.err = &syntaxError{offset: o.offset, message: "expected " + expectedToken, decodableEnd: o.offset +
			lookaheadBytes}
	}
}

func (o *outliner) requireToken(token string) {
	if !o.consumeToken(token) {
		o.setUnexpectedTokenError("'" + token + "'")
	}
}

// scanTableHeader scans the remainder of a [header], and returns its table.
func (o *outliner) scanTableHeader(root outlineNode) outlineNode {
	table, key := o.scanKey(root)
	o.requireToken("]")
	o.requireKind(table, Nested, key)
	return table
}

// scanListHeader scans the remainder of a [[header]], and returns the appended entry.
func (o *outliner) scanListHeader(root outlineNode) outlineNode {
	listNode, key := o.scanKey(root)
	o.requireToken("]]")
	o.requireKind(listNode, List, key)
	entry := Value{Kind: Nested, Table: allocateFields(listNode.Items), Position: o.getPosition()}
	listNode.Items = container.AppendDoubling(listNode.Items, entry)
	listNode.Value = &listNode.Items[len(listNode.Items)-1]
	return listNode
}

// allocateFields returns an empty table with the capacity of the last of items, whose successor likely has the same
// keys. It returns nil if that item is not a table.
func allocateFields(items []Value) Table {
	const maxFieldCount = 16
	if len(items) == 0 || len(items[len(items)-1].Table) == 0 {
		return nil
	}
	return make(Table, 0, min(len(items[len(items)-1].Table), maxFieldCount))
}

// requireKind sets the kind of targetNode, the value of key, to requiredKind. It is an error if targetNode already has
// another kind.
func (o *outliner) requireKind(targetNode outlineNode, requiredKind Kind, key string) {
	if o.err == nil && targetNode.Kind != Missing && targetNode.Kind != requiredKind {
		o.setError("key %.60s is already defined", formatKey(key))
		o.err.decodableEnd = o.statementOffset // the cause may be a repeated header, which the decoder detects
	}
	targetNode.Kind = requiredKind
}

// scanPair scans key = value into table, which is an inline table if isInline is set.
func (o *outliner) scanPair(table outlineNode, isInline bool) {
	if length := findPlainPairEnd(o.text[o.offset:], isInline); length > 0 && (isInline || o.isAtLineStart()) {
		o.residual.omitRange(o.text, o.offset, o.offset+length)
	}
	targetNode, key := o.scanKey(table)
	if o.err == nil && !o.consumeToken("=") {
		o.setUnexpectedTokenError("'='")
		o.err.defaultFix = "write each line as key = value"
	}
	o.requireKind(targetNode, Missing, key)
	if o.err == nil {
		o.scanValue(targetNode)
	}
}

// scanKey scans a dotted key relative to table, and adds the tables on its path. It returns the value of the key,
// which is Missing if it is new, and the last component of the key.
func (o *outliner) scanKey(table outlineNode) (outlineNode, string) {
	for {
		key := o.scanKeyComponent()
		child := o.findOrAddChild(table, key)
		if o.err != nil || !o.consumeToken(".") {
			return child, key
		}
		if len(child.Items) > 0 {
			child.Value = &child.Items[len(child.Items)-1]
		}
		o.requireKind(child, Nested, key)
		table = child
	}
}

// scanKeyComponent scans a bare or quoted key, and advances lineNumber to its line.
func (o *outliner) scanKeyComponent() string {
	o.skipSpaces()
	o.lineNumber += strings.Count(o.text[o.lineOffset:o.offset], "\n")
	o.lineOffset = o.offset
	if !o.isAtQuote() {
		key := o.readBareKey()
		if key == "" {
			o.setUnexpectedTokenError("a key")
		}
		return key
	}
	key, ok := decodeString(o.readString())
	if !ok {
		o.setUnexpectedTokenError("a valid quoted key")
	}
	return key
}

func (o *outliner) findOrAddChild(table outlineNode, key string) outlineNode {
	fieldIndex := slices.IndexFunc(table.Table, func(field Field) bool { return field.Key == key })
	if fieldIndex < 0 {
		fieldIndex = len(table.Table)
		table.Table = append(table.Table, Field{Key: key, Value: Value{Position: o.getPosition()}})
	}
	if len(table.Table) > MaxKeys {
		o.setError("a table has more than %s keys", format.GroupThousands(MaxKeys))
	}
	return o.newChildNode(table, &table.Table[fieldIndex].Value, key)
}

// newChildNode returns the node of value, a child of parent, and checks the limits. A list item has an empty key.
func (o *outliner) newChildNode(parent outlineNode, value *Value, key string) outlineNode {
	child := outlineNode{Value: value, depth: parent.depth + 1, pathBytes: parent.pathBytes + len(key)}
	o.totalPathBytes += child.pathBytes
	if child.depth > MaxNesting {
		o.setError("tables and lists are nested more than %d deep", MaxNesting)
	}
	if o.totalPathBytes > maxPathBytes {
		o.setError("the dotted paths of all values total more than %d MB; shorten the keys", maxPathBytes>>20)
	}
	return child
}

func (o *outliner) scanValue(targetNode outlineNode) {
	targetNode.Position = o.getPosition()
	switch {
	case o.consumeToken("["):
		targetNode.Kind = List
		o.scanItems("]", func() {
			emptyItem := Value{Table: allocateFields(targetNode.Items)}
			targetNode.Items = container.AppendDoubling(targetNode.Items, emptyItem)
			if itemNode := o.newChildNode(targetNode, &targetNode.Items[len(targetNode.Items)-1], ""); o.err == nil {
				o.scanValue(itemNode)
			}
		})
	case o.consumeToken("{"):
		targetNode.Kind = Nested
		o.scanItems("}", func() { o.scanPair(targetNode, true) })
		if len(targetNode.Table) > 0 {
			targetNode.Position = targetNode.Table[0].Value.Position
		}
	case o.isAtQuote():
		targetNode.Kind = String
		targetNode.Text, _ = decodeString(o.readString()) // The decoder reports an invalid string later.
	default:
		targetNode.Kind = Literal
		targetNode.Text = strings.ReplaceAll(o.readLiteral(), "_", "")
		if targetNode.Text == "" {
			o.setUnexpectedTokenError("a value")
		}
	}
}

// scanItems calls scanItem for each comma-separated item before the closing bracket.
func (o *outliner) scanItems(closingBracket string, scanItem func()) {
	for o.err == nil {
		o.skipToNextItem()
		if o.consumeToken(closingBracket) {
			return
		}
		scanItem()
		o.skipToNextItem()
		if !o.consumeToken(",") {
			o.requireToken(closingBracket)
			return
		}
	}
}
