package python

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"strconv"

	"go.starlark.net/starlark"

	"schedlab/policies/binding"
)

// schedulerHandle is the handle of s in every call.
const schedulerHandle = 0

// A codec converts between Starlark values and JSON. An object is sent with its attributes and a handle, which
// identifies the object in the child's requests.
type codec struct {
	objectByHandle map[int]binding.Object
	lastHandle     int
	// transientHandles are valid only for the current call. The other handles belong to a listReplica.
	transientHandles []int

	// buffer is the output of visitAttribute, which is appendAttribute as a value that is allocated once.
	buffer         []byte
	visitAttribute func(name string, value starlark.Value)
}

func newCodec() *codec {
	valueCodec := &codec{objectByHandle: map[int]binding.Object{}}
	valueCodec.visitAttribute = valueCodec.appendAttribute
	return valueCodec
}

// releaseTransientHandles invalidates the handles of the previous call.
func (c *codec) releaseTransientHandles() {
	for _, handle := range c.transientHandles {
		delete(c.objectByHandle, handle)
	}
	c.transientHandles = c.transientHandles[:0]
}

// registerObject returns a new handle of object.
func (c *codec) registerObject(object binding.Object) int {
	c.lastHandle++
	c.objectByHandle[c.lastHandle] = object
	return c.lastHandle
}

func (c *codec) findObject(handle int) (binding.Object, error) {
	if object := c.objectByHandle[handle]; object != nil {
		return object, nil
	}
	return nil, errors.New("the object is from an earlier call: store job.id in s.memory, not the job in a global")
}

// encodeValue returns the JSON of value. It assigns a transient handle to each object in value.
func (c *codec) encodeValue(value starlark.Value) jsontext.Value { return c.appendValue(nil, value) }

func (c *codec) appendValue(output []byte, value starlark.Value) []byte {
	switch value := value.(type) {
	case starlark.Bool:
		return strconv.AppendBool(output, bool(value))
	case starlark.String:
		output, _ = jsontext.AppendQuote(output, value) // The only error is invalid UTF-8, which is replaced.
		return output
	case starlark.Int:
		integer, _ := value.Int64() // No attribute or parameter has a larger value.
		return strconv.AppendInt(output, integer, 10)
	case starlark.Float:
		return appendFloat(output, value)
	case binding.Scheduler:
		c.objectByHandle[schedulerHandle] = value
		return c.appendObject(output, value, schedulerHandle)
	case binding.Object:
		handle := c.registerObject(value)
		c.transientHandles = append(c.transientHandles, handle)
		return c.appendObject(output, value, handle)
	case starlark.Indexable:
		output = append(output, '[')
		for i := range value.Len() {
			if i > 0 {
				output = append(output, ',')
			}
			output = c.appendValue(output, value.Index(i))
		}
		return append(output, ']')
	}
	return append(output, "null"...)
}

// appendFloat appends number to output. JSON has no infinity, so infinity is written as a number that overflows.
func appendFloat(output []byte, number starlark.Float) []byte {
	switch {
	case math.IsInf(float64(number), 1):
		return append(output, "1e999"...)
	case math.IsInf(float64(number), -1):
		return append(output, "-1e999"...)
	}
	return append(output, number.String()...)
}

// appendObject appends object with all its attributes that are not binding.OnDemand.
func (c *codec) appendObject(output []byte, object binding.Object, handle int) []byte {
	c.buffer = strconv.AppendInt(append(output, `{"_handle":`...), int64(handle), 10)
	c.appendAttribute("_type", starlark.String(object.Type()))
	if key, err := object.Hash(); err == nil {
		c.appendAttribute("_key", starlark.MakeUint(uint(key)))
	}
	object.VisitAttributes(binding.Constant, c.visitAttribute)
	object.VisitAttributes(binding.Live, c.visitAttribute)
	return append(c.buffer, '}')
}

// appendUpdate appends the handle and the binding.Live attributes of object.
func (c *codec) appendUpdate(output []byte, object binding.Object, handle int) []byte {
	c.buffer = strconv.AppendInt(append(output, `{"_handle":`...), int64(handle), 10)
	object.VisitAttributes(binding.Live, c.visitAttribute)
	return append(c.buffer, '}')
}

// appendAttribute appends one member to buffer. value is a scalar, and name requires no escapes.
func (c *codec) appendAttribute(name string, value starlark.Value) {
	c.buffer = append(append(append(c.buffer, `,"`...), name...), `":`...)
	c.buffer = c.appendValue(c.buffer, value)
}

func (c *codec) decodeValues(elements []jsontext.Value) (values starlark.Tuple, err error) {
	values = make(starlark.Tuple, len(elements))
	for i, element := range elements {
		if values[i], err = c.decodeValue(element); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// decodeValue converts encodedValue, which is valid JSON or empty.
func (c *codec) decodeValue(encodedValue jsontext.Value) (starlark.Value, error) {
	switch encodedValue.Kind() {
	case jsontext.KindTrue, jsontext.KindFalse:
		return starlark.Bool(encodedValue.Kind() == jsontext.KindTrue), nil
	case jsontext.KindString:
		// The only error is invalid UTF-8, which is replaced.
		unquotedText, _ := jsontext.AppendUnquote(nil, encodedValue)
		return starlark.String(unquotedText), nil
	case jsontext.KindNumber:
		if integer, err := strconv.ParseInt(string(encodedValue), 10, 64); err == nil {
			return starlark.MakeInt64(integer), nil
		}
		number, _ := strconv.ParseFloat(string(encodedValue), 64) // An overflow returns infinity.
		return starlark.Float(number), nil
	case jsontext.KindBeginArray:
		var elements []jsontext.Value
		if err := json.Unmarshal(encodedValue, &elements, lenientOptions); err != nil {
			return nil, err
		}
		return c.decodeValues(elements)
	case jsontext.KindBeginObject:
		var reference struct {
			Handle *int `json:"_handle"`
		}
		if err := json.Unmarshal(encodedValue, &reference, lenientOptions); err != nil || reference.Handle == nil {
			return nil, fmt.Errorf("%.40s is not an object of schedlab: it has no integer _handle", encodedValue)
		}
		return c.findObject(*reference.Handle)
	default:
		return starlark.None, nil
	}
}
