package sim

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A ReasonCode is the stable identifier of a kind of reason, such as "would-delay".
// Expectations, breakpoints and JSON consumers match on it.
type ReasonCode string

// The reason codes that are common to all machines.
const (
	CodeCancelled ReasonCode = "cancelled"
	// CodeFuture is the reason of a job that has not been submitted yet.
	CodeFuture ReasonCode = "future"
	// CodeInOrder is the reason of a start in queue order, which needs no explanation.
	CodeInOrder ReasonCode = "in-order"
	// CodePrint marks a Note event that contains the output of a user's policy.
	CodePrint ReasonCode = "print"
)

// A Reason explains why a job waits, started or ended. It stores typed values, and is formatted on demand.
type Reason interface {
	Words(Clock) Words
}

// A StructuredReason is a Reason that also exposes the values in its text, for JSON output.
type StructuredReason interface {
	Reason
	Fields() ReasonFields
}

// Words is a formatted Reason. It also implements Reason, for a reason whose text is constant.
type Words struct {
	Code ReasonCode `json:"code"`
	// Summary is short enough for a table column: "would delay B".
	Summary string `json:"-"`
	// Text is the full sentence, with its numbers.
	Text string `json:"text"`
	// Continuation, if set, replaces Text after the verb of an event: " ahead of B" in "backfilled ahead of B".
	// It includes its leading space or punctuation. A reason whose Text begins with a verb sets it.
	Continuation string `json:"-"`
	// SlurmName is the pending reason that Slurm would show, such as "Resources", if it is known.
	SlurmName string `json:"slurm,omitempty"`
}

// NewVerbWords returns Words whose Text is verb followed by continuation, such as "started" and " ahead of B".
// The event log replaces verb by the verb of the event.
func NewVerbWords(code ReasonCode, summary, verb, continuation string) Words {
	return Words{Code: code, Summary: summary, Text: verb + continuation, Continuation: continuation}
}

// Words implements Reason.
func (w Words) Words(Clock) Words { return w }

// FormatSentence returns Text with a capital first letter and a final period.
func (w Words) FormatSentence() string {
	if w.Text == "" {
		return ""
	}
	firstRune, byteCount := utf8.DecodeRuneInString(w.Text)
	return string(unicode.ToUpper(firstRune)) + strings.TrimSuffix(w.Text[byteCount:], ".") + "."
}

// FormatReason formats reason, which may be nil.
func (c Clock) FormatReason(reason Reason) Words {
	if reason == nil {
		return Words{}
	}
	return reason.Words(c)
}

// GetReasonFields returns the fields of reason, or nil if it is not a StructuredReason.
func GetReasonFields(reason Reason) ReasonFields {
	if structuredReason, ok := reason.(StructuredReason); ok {
		return structuredReason.Fields()
	}
	return nil
}

// A ReasonField is one named value of a reason. Name is in snake_case.
type ReasonField struct {
	Name string
	// Number is the value, unless IsText is set. A time is in seconds, and Never is +Inf.
	Number float64
	Text   string
	IsText bool
}

// NewIntField returns a field whose value is a count or an index.
func NewIntField(name string, value int) ReasonField { return NewFloatField(name, float64(value)) }

// NewFloatField returns a numeric field with name and value.
func NewFloatField(name string, value float64) ReasonField {
	return ReasonField{Name: name, Number: value}
}

// NewTimeField returns a field whose value is a simulation time or a duration, in seconds.
func NewTimeField(name string, value Time) ReasonField {
	if value >= Never {
		return NewFloatField(name, math.Inf(1))
	}
	return NewFloatField(name, value.Seconds())
}

// NewTextField returns a field whose value is a job id or a name.
func NewTextField(name, value string) ReasonField {
	return ReasonField{Name: name, Text: value, IsText: true}
}

// ReasonFields is the ordered list of a reason's fields. Their names are unique.
type ReasonFields []ReasonField

// MarshalJSONTo writes an object from name to value. A number that is not finite is written as null.
func (fields ReasonFields) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, field := range fields {
		if err := field.marshalTo(encoder); err != nil {
			return fmt.Errorf("reason field %s: %w", field.Name, err)
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

func (f ReasonField) marshalTo(encoder *jsontext.Encoder) error {
	switch {
	case f.IsText:
		return marshalMember(encoder, f.Name, f.Text)
	case math.IsInf(f.Number, 0) || math.IsNaN(f.Number):
		return marshalMember(encoder, f.Name, (*float64)(nil))
	default:
		return marshalMember(encoder, f.Name, f.Number)
	}
}
