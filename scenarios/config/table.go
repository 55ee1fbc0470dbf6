package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Table is a list of key-value pairs in document order. Key lookup is case-insensitive.
type Table []Field

// A Field is one key-value pair of a Table.
type Field struct {
	Key   string
	Value Value
}

// findIndex returns the index of the first field with key, or -1.
func (t Table) findIndex(key string) int {
	return slices.IndexFunc(t, func(field Field) bool { return strings.EqualFold(field.Key, key) })
}

// Get returns the value of key, or a Missing value.
func (t Table) Get(key string) Value {
	if fieldIndex := t.findIndex(key); fieldIndex >= 0 {
		return t[fieldIndex].Value
	}
	return Value{}
}

// Has reports whether t contains key.
func (t Table) Has(key string) bool { return t.findIndex(key) >= 0 }

// With returns a copy of t in which key is set to value.
func (t Table) With(key string, value Value) Table {
	fieldIndex := t.findIndex(key)
	if fieldIndex < 0 {
		return append(slices.Clip(t), Field{Key: key, Value: value})
	}
	clonedTable := slices.Clone(t)
	clonedTable[fieldIndex].Value = value
	return clonedTable
}

// Without returns a copy of t without keys.
func (t Table) Without(keys ...string) Table {
	return slices.DeleteFunc(slices.Clone(t), func(field Field) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, field.Key) })
	})
}

// ConvertToValue returns t as a Nested value with no position.
func (t Table) ConvertToValue() Value { return Value{Kind: Nested, Table: t} }

// NewTableList returns a list of tables, such as the entries of [[job]].
func NewTableList(entries []Table) Value {
	listValue := Value{Kind: List}
	for _, entryTable := range entries {
		listValue.Items = append(listValue.Items, entryTable.ConvertToValue())
	}
	return listValue
}

// ParseTable returns the table of a Nested value, or an empty table for a Missing value.
func (v Value) ParseTable() (Table, error) {
	if v.Kind != Nested && v.Kind != Missing {
		return nil, v.Position.Errorf("expected a table of keys and values")
	}
	return v.Table, nil
}

// WithPath returns a copy of v in which path, such as generate.0.load, is set to value. It adds missing tables.
func (v Value) WithPath(path []string, value Value) (Value, error) {
	if len(path) == 0 {
		return value, nil
	}
	key, remainingPath := path[0], path[1:]
	itemIndex, err := strconv.Atoi(key)
	isIndex := err == nil
	switch v.Kind {
	case Missing, Nested:
		if isIndex && len(remainingPath) > 0 {
			return v, fmt.Errorf("cannot select entry %s: there is no list", key)
		}
		childValue, err := v.Table.Get(key).WithPath(remainingPath, value)
		if v.Kind == Missing {
			v.Kind = Nested
			v.Position = value.Position
		}
		v.Table = v.Table.With(key, childValue)
		return v, err
	case List:
		if !isIndex { // An entry may also be selected by its name.
			itemIndex = slices.IndexFunc(v.Items,
				func(listItem Value) bool { return listItem.Table.Get("name").Text == key })
		}
		if itemIndex < 0 || itemIndex >= len(v.Items) {
			return v, fmt.Errorf("%q is not a list index from 0 to %d", key, len(v.Items)-1)
		}
		v.Items = slices.Clone(v.Items)
		v.Items[itemIndex], err = v.Items[itemIndex].WithPath(remainingPath, value)
		return v, err
	default:
		return v, fmt.Errorf("cannot set %q: its parent is not a table", key)
	}
}
