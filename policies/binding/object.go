package binding

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Volatility specifies when the value of an attribute can change, and therefore when it must be sent to another
// process again.
type Volatility uint8

const (
	// Constant attributes never change for one Object.
	Constant Volatility = iota
	// Live attributes can change between calls of the script, and with each method call.
	Live
	// OnDemand attributes are too large, or change too often, to be sent before the script reads them.
	OnDemand
)

// An Object is a value whose attributes and methods an objectType declares. Objects are comparable, and equal objects
// have equal Constant attributes.
type Object interface {
	starlark.HasAttrs
	// VisitAttributes calls visitAttribute for each attribute that has the given volatility.
	VisitAttributes(volatility Volatility, visitAttribute func(name string, attributeValue starlark.Value))
}

// compareIndexes implements starlark.Comparable for two objects that are ordered by an index.
func compareIndexes(op syntax.Token, leftIndex, rightIndex, depth int) (bool, error) {
	return starlark.CompareDepth(op, starlark.MakeInt(leftIndex), starlark.MakeInt(rightIndex), depth)
}

// An attribute is one observation of an object of type T.
type attribute[T any] struct {
	name, valueType, help string
	volatility            Volatility
	// getValue returns nil if the attribute is unavailable. Reading it is then the error unavailableErr.
	getValue       func(T) starlark.Value
	unavailableErr error
}

// A method is one query or action of an object of type T.
type method[T any] struct {
	name string
	// params lists the parameters as the documentation shows them. An optional parameter has a default, as in
	// "on=None".
	params []string
	help   string
	// invoke receives one element of args for each of params. An omitted argument is nil.
	invoke func(receiver T, args []starlark.Value) (starlark.Value, error)
}

// An objectType is the only description of a type's attributes and methods. The Starlark values, the messages to
// other processes, the reference tables and the starter policies derive from it.
type objectType[T any] struct {
	// variableName is the name that the documentation uses for an object of this type.
	variableName    string
	attributes      []attribute[T]
	methods         []method[T]
	attributeByName map[string]*attribute[T]
}

func newObjectType[T any](variableName string, attributes []attribute[T], methods ...method[T]) *objectType[T] {
	attributeByName := make(map[string]*attribute[T], len(attributes))
	for i := range attributes {
		attributeByName[attributes[i].name] = &attributes[i]
	}
	return &objectType[T]{variableName, attributes, methods, attributeByName}
}

// withVolatility returns a copy of t in which the attribute name has the given volatility.
func (t *objectType[T]) withVolatility(name string, volatility Volatility) *objectType[T] {
	variant := newObjectType(t.variableName, slices.Clone(t.attributes), t.methods...)
	variant.attributeByName[name].volatility = volatility
	return variant
}

// getAttribute returns nil and no error if t has no attribute name, as starlark.HasAttrs specifies.
func (t *objectType[T]) getAttribute(receiver T, name string) (starlark.Value, error) {
	declaration := t.attributeByName[name]
	if declaration == nil {
		return nil, nil
	}
	if attributeValue := declaration.getValue(receiver); attributeValue != nil {
		return attributeValue, nil
	}
	return nil, declaration.unavailableErr
}

// listNames returns the sorted names of the methods, and of the attributes that are available for receiver.
func (t *objectType[T]) listNames(receiver T) (names []string) {
	for _, declaration := range t.attributes {
		if declaration.unavailableErr == nil || declaration.getValue(receiver) != nil {
			names = append(names, declaration.name)
		}
	}
	for _, declaration := range t.methods {
		names = append(names, declaration.name)
	}
	slices.Sort(names)
	return names
}

func (t *objectType[T]) visitAttributes(
	receiver T, volatility Volatility, visitAttribute func(string, starlark.Value),
) {
	for i := range t.attributes {
		if declaration := &t.attributes[i]; declaration.volatility == volatility {
			if attributeValue := declaration.getValue(receiver); attributeValue != nil {
				visitAttribute(declaration.name, attributeValue)
			}
		}
	}
}

// stepsPerMethodCall is the cost of a method call, so that an infinite loop of calls exhausts the step budget in about
// the same time as any other loop.
const stepsPerMethodCall = 10

// bindMethods returns the methods of t for receiver. finishCall is called after each method. It returns the error of
// an invalid decision, which therefore has the source line of the call.
func (t *objectType[T]) bindMethods(receiver T, finishCall func() error) (builtins []*starlark.Builtin) {
	for _, declaration := range t.methods {
		unpacker := newArgumentUnpacker(declaration.name, declaration.params)
		builtins = append(builtins, starlark.NewBuiltin(declaration.name, func(
			thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
		) (starlark.Value, error) {
			thread.Steps += stepsPerMethodCall
			if err := unpacker.unpackArguments(args, kwargs); err != nil {
				return nil, err
			}
			returnValue, err := declaration.invoke(receiver, unpacker.values)
			if err == nil {
				err = finishCall()
			}
			return returnValue, err
		}))
	}
	return builtins
}

// An argumentUnpacker matches the arguments of a call to the parameters of one method.
type argumentUnpacker struct {
	methodName    string
	requiredCount int
	// values contains the arguments of the last call, in the order of the parameters.
	values []starlark.Value
	// pairs is the last argument of starlark.UnpackArgs. It points into values.
	pairs []any
}

func newArgumentUnpacker(methodName string, params []string) *argumentUnpacker {
	unpacker := &argumentUnpacker{methodName: methodName, values: make([]starlark.Value, len(params))}
	for i, param := range params {
		name, _, isOptional := strings.Cut(param, "=")
		if isOptional {
			name += "??" // starlark.UnpackArgs then treats None as an omitted argument.
		} else {
			unpacker.requiredCount++
		}
		unpacker.pairs = append(unpacker.pairs, name, &unpacker.values[i])
	}
	return unpacker
}

func (u *argumentUnpacker) unpackArguments(args starlark.Tuple, kwargs []starlark.Tuple) error {
	clear(u.values)
	if len(args) == u.requiredCount && len(kwargs) == 0 {
		copy(u.values, args)
		return nil
	}
	return starlark.UnpackArgs(u.methodName, args, kwargs, u.pairs...)
}
