package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// A builtinCall is a call of a standard function or method that is about to execute.
type builtinCall struct {
	instance *Instance
	// receiver is nil for a function.
	receiver starlark.Value
	args     starlark.Tuple
	kwargs   []starlark.Tuple
}

// A guard charges for a call before it executes, or rejects it. It may replace the call's arguments.
type guard func(call *builtinCall) error

// baseCallCost is the cost of calling a metered builtin, in elements.
const baseCallCost = 8

// guardsByFunction lists the standard functions whose cost depends on their arguments.
var guardsByFunction = map[string][]guard{
	"all": {chargeElements(1)}, "any": {chargeElements(1)},
	"list": {chargeElements(1)}, "tuple": {chargeElements(1)}, "reversed": {chargeElements(1)},
	"bytes": {chargeElements(1)}, "enumerate": {chargeElements(4)}, "zip": {chargeElements(4)},
	"str": {chargeText}, "repr": {chargeText}, "print": {chargeText}, "fail": {chargeText},
	"min": {chargeElements(1), checkOrdering}, "max": {chargeElements(1), checkOrdering},
	"sorted": {chargeElements(4), checkOrdering},
	"dict":   {chargeElements(4), checkInsertions(true)}, "set": {chargeElements(4), checkInsertions(false)},
	"int": {chargeDigits}, "float": {chargeDigits},
}

// guardsByMethod lists the standard methods that allocate in bulk, or that are not linear in time.
var guardsByMethod = map[string][]guard{
	"extend": {chargeElements(1)}, "update": setGuards, "union": setGuards, "intersection": setGuards,
	"difference": setGuards, "symmetric_difference": setGuards, "issubset": setGuards, "issuperset": setGuards,
	"get": {checkSearch}, "pop": {checkSearch}, "setdefault": {checkSearch}, "add": {checkSearch},
	"discard": {checkSearch}, "remove": {checkSearch, checkListSearch}, "index": {checkListSearch},
	"keys": {chargeCopy}, "values": {chargeCopy}, "items": {chargeCopy},
	"upper": {chargeCopy}, "lower": {chargeCopy}, "title": {chargeCopy}, "capitalize": {chargeCopy},
	"split": {chargeSplit}, "rsplit": {chargeSplit}, "splitlines": {chargeSplit},
	"strip": {chargeStrip}, "lstrip": {chargeStrip}, "rstrip": {chargeStrip},
	"startswith": {checkAffixes}, "endswith": {checkAffixes},
	"join": {chargeElements(1), chargeJoin}, "replace": {chargeReplace}, "format": {chargeFormat},
}

var setGuards = []guard{chargeElements(1), func(call *builtinCall) error {
	_, isDict := call.receiver.(*starlark.Dict)
	return checkInsertions(isDict)(call)
}}

// guardBuiltin wraps builtin so that guards run before it.
func (in *Instance) guardBuiltin(builtin *starlark.Builtin, guards ...guard) *starlark.Builtin {
	guardedBuiltin := starlark.NewBuiltin(builtin.Name(), func(
		thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
	) (starlark.Value, error) {
		call := &in.currentCall
		*call = builtinCall{instance: in, receiver: builtin.Receiver(), args: args, kwargs: kwargs}
		for _, checkCall := range guards {
			if err := checkCall(call); err != nil {
				return nil, err
			}
		}
		returnValue, err := builtin.CallInternal(thread, call.args, call.kwargs)
		return returnValue, cmp.Or(in.iterationErr, err)
	})
	if builtin.Receiver() != nil {
		return guardedBuiltin.BindReceiver(builtin.Receiver())
	}
	return guardedBuiltin
}

// guardMethod returns attribute with its guards, if it is a method in guardsByMethod.
func (in *Instance) guardMethod(attribute starlark.Value) (starlark.Value, error) {
	if method, ok := attribute.(*starlark.Builtin); ok && method.Receiver() != nil {
		if guards := guardsByMethod[method.Name()]; guards != nil {
			return in.guardBuiltin(method, guards...), nil
		}
	}
	return attribute, nil
}

// getString returns the argument at argumentIndex if it is a string, and otherwise "".
func (c *builtinCall) getString(argumentIndex int) string {
	if argumentIndex >= len(c.args) {
		return ""
	}
	text, _ := c.args[argumentIndex].(starlark.String)
	return string(text)
}

func (c *builtinCall) getReceiverString() string {
	text, _ := c.receiver.(starlark.String)
	return string(text)
}

// listArguments returns the positional arguments, followed by the values of the keyword arguments.
func (c *builtinCall) listArguments() starlark.Tuple {
	argumentValues := slices.Clip(c.args)
	for _, keyValuePair := range c.kwargs {
		argumentValues = append(argumentValues, keyValuePair[1])
	}
	return argumentValues
}

func chargeElements(stepsPerElement int) guard {
	return func(call *builtinCall) error {
		elementCount := baseCallCost
		for _, arg := range call.listArguments() {
			elementCount += computeBulkCost(arg)
		}
		return call.instance.ChargeSteps(stepsPerElement * elementCount)
	}
}

func chargeCopy(call *builtinCall) error {
	return call.instance.ChargeSteps(computeBulkCost(call.receiver))
}

func chargeText(call *builtinCall) error {
	for _, keyValuePair := range call.kwargs { // print repeats its separator.
		if err := call.instance.ChargeSteps(len(call.args) * computeBulkCost(keyValuePair[1])); err != nil {
			return err
		}
	}
	return call.instance.chargeTraversal(formatting, call.listArguments())
}

// chargeDigits charges for parsing a number, which is quadratic in its length.
func chargeDigits(call *builtinCall) error {
	const digitsPerLimb = 19
	limbCount := 0
	for _, arg := range call.listArguments() {
		text, _ := arg.(starlark.String)
		limbCount += len(text) / digitsPerLimb
	}
	return call.instance.ChargeSteps(limbCount * limbCount)
}

// chargeSplit charges for at most one substring per separator.
func chargeSplit(call *builtinCall) error {
	text, separator := call.getReceiverString(), call.getString(0)
	substringCount := len(text) / 2
	if separator != "" {
		substringCount = strings.Count(text, separator)
	}
	return call.instance.ChargeSteps(2 * substringCount)
}

// chargeStrip charges for one search of the character set per character.
func chargeStrip(call *builtinCall) error {
	return call.instance.ChargeSteps(len(call.getReceiverString()) * (len(call.getString(0)) / 256))
}

func checkAffixes(call *builtinCall) error { return CheckComparison(call.args) }

func chargeJoin(call *builtinCall) error {
	if len(call.args) != 1 {
		return nil
	}
	iterable, ok := call.args[0].(starlark.Iterable)
	if !ok {
		return nil
	}
	byteCount := 0
	for element := range starlark.Elements(iterable) {
		text, _ := element.(starlark.String)
		byteCount += len(text) + len(call.getReceiverString())
	}
	return call.instance.ChargeSteps(byteCount / bytesPerStep)
}

func chargeReplace(call *builtinCall) error {
	text := call.getReceiverString()
	replacementCount := strings.Count(text, call.getString(0))
	if len(call.args) > 2 {
		if maxCount, err := starlark.AsInt32(call.args[2]); err == nil && maxCount >= 0 {
			replacementCount = min(replacementCount, maxCount)
		}
	}
	return call.instance.ChargeSteps((len(text) + replacementCount*len(call.getString(1))) / bytesPerStep)
}

// chargeFormat assumes that each replacement field refers to the largest argument.
func chargeFormat(call *builtinCall) error {
	maxCost := 0
	for _, arg := range call.listArguments() {
		stepCost, err := measureTraversal(formatting, arg)
		if err == nil {
			err = call.instance.ChargeSteps(stepCost)
		}
		if err != nil {
			return err
		}
		maxCost = max(maxCost, stepCost)
	}
	template := call.getReceiverString()
	return call.instance.ChargeSteps(len(template)/bytesPerStep + strings.Count(template, "{")*maxCost)
}

// checkSearch checks the key of a lookup in a dict or a set.
func checkSearch(call *builtinCall) error {
	if len(call.args) == 0 {
		return nil
	}
	return checkTraversal(hashing, call.args[0])
}

func checkListSearch(call *builtinCall) error { return checkLinearSearch(call.receiver) }

// checkLinearSearch checks a search in container, if the search compares each element.
func checkLinearSearch(container starlark.Value) error {
	switch container.(type) {
	case *starlark.List, starlark.Tuple:
		return CheckComparison(container)
	}
	return nil
}

// checkOrdering checks the values that sorted, min or max compares: the results of key, or else the elements.
func checkOrdering(call *builtinCall) error {
	instance := call.instance
	for i, keyValuePair := range call.kwargs {
		if key, ok := keyValuePair[1].(starlark.Callable); ok && keyValuePair[0] == starlark.String("key") {
			call.kwargs = slices.Clone(call.kwargs)
			call.kwargs[i] = starlark.Tuple{keyValuePair[0], &keyFunction{Callable: key, instance: instance}}
			return nil
		}
	}
	if len(call.args) > 1 {
		if key, ok := call.args[1].(starlark.Callable); ok { // sorted also accepts its key by position.
			call.args = slices.Clone(call.args)
			call.args[1] = &keyFunction{Callable: key, instance: instance}
			return nil
		}
	}
	comparison := traversal{kind: comparing}
	for _, arg := range call.listArguments() {
		if dict, ok := arg.(*starlark.Dict); ok {
			arg = starlark.Tuple(dict.Keys())
		}
		if err := comparison.visitValue(arg, -1); err != nil {
			return err
		}
	}
	return nil
}

// A keyFunction charges for comparing each result of its Callable.
type keyFunction struct {
	starlark.Callable
	instance *Instance
}

func (f *keyFunction) CallInternal(
	thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	key, err := starlark.Call(thread, f.Callable, args, kwargs)
	if err != nil {
		return nil, err
	}
	return key, f.instance.chargeTraversal(comparing, key)
}

// checkInsertions returns a guard for a call that hashes each element of its arguments, or each key if hasPairs is set.
// Hash collisions make such a call quadratic, so it must also be cancellable.
func checkInsertions(hasPairs bool) guard {
	return func(call *builtinCall) error {
		call.args = slices.Clone(call.args)
		for i, arg := range call.args {
			_, isMapping := arg.(starlark.IterableMapping)
			if iterable, ok := arg.(starlark.Iterable); ok && !isMapping {
				call.args[i] = &keyIterable{Iterable: iterable, instance: call.instance, hasPairs: hasPairs}
			}
		}
		return nil
	}
}

// A keyIterable ends its iteration, and sets Instance.iterationErr, when a key or the script exceeds a limit.
type keyIterable struct {
	starlark.Iterable
	instance *Instance
	hasPairs bool
}

func (k *keyIterable) Iterate() starlark.Iterator {
	return &keyIterator{Iterator: k.Iterable.Iterate(), source: k}
}

type keyIterator struct {
	starlark.Iterator
	source *keyIterable
}

func (k *keyIterator) Next(element *starlark.Value) bool {
	if !k.Iterator.Next(element) {
		return false
	}
	instance, key := k.source.instance, *element
	if keyValuePair, ok := key.(starlark.Indexable); ok && k.source.hasPairs && keyValuePair.Len() > 0 {
		key = keyValuePair.Index(0)
	}
	instance.iterationErr = cmp.Or(instance.watchdog.getViolation(), checkTraversal(hashing, key))
	return instance.iterationErr == nil
}
