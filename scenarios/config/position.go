package config

import (
	"fmt"
	"strconv"
)

// A Source is the file or flag from which values are read.
type Source struct {
	Name string
	// Dir is the base directory of relative paths in the source. Empty means the working directory.
	Dir string
}

// A Position is a line of a source. Line 0 denotes the entire source. The zero Position has no source, as for a value
// typed at the prompt.
type Position struct {
	Source *Source
	Line   int
}

func (p Position) String() string {
	switch {
	case p.Source == nil:
		return ""
	case p.Line == 0:
		return p.Source.Name
	}
	return p.Source.Name + ":" + strconv.Itoa(p.Line)
}

// Dir returns the base directory for a relative path at p.
func (p Position) Dir() string {
	if p.Source == nil {
		return ""
	}
	return p.Source.Dir
}

// An Error reports invalid input at a position.
type Error struct {
	Position Position
	Err      error
}

func (e *Error) Error() string {
	if e.Position.Source == nil {
		return e.Err.Error()
	}
	return e.Position.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns a formatted error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Err: fmt.Errorf(format, args...)}
}

// WrapError prefixes err with subject, such as `job "C"`, unless subject is empty. The result has the position of
// err if err is an *Error with a source, and p otherwise. It returns nil if err is nil.
func (p Position) WrapError(subject string, err error) error {
	if err == nil {
		return nil
	}
	if positionedErr, ok := err.(*Error); ok { //nolint:errorlint // unwrapping further would drop a wrapper's text
		err = positionedErr.Err
		if positionedErr.Position.Source != nil {
			p = positionedErr.Position
		}
	}
	if subject != "" {
		err = fmt.Errorf("%s: %w", subject, err)
	}
	return &Error{Position: p, Err: err}
}
