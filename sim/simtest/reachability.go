package simtest

import (
	"errors"
	"fmt"
	"reflect"

	"schedlab/sim"
)

// CheckReachableTypes checks that the machine's API passes the policy no value that exposes actual runtimes: a sim.Job,
// a sim.Workload or a sim.Machine. It starts at the parameters of the policy's exported methods, and traverses exported
// fields, method results and callback parameters. It cannot inspect the dynamic type of an interface value. It accepts
// any policy if subject.IsOracle is true.
func CheckReachableTypes(subject Subject) (err error) {
	if subject.IsOracle {
		return nil
	}
	defer reportEscapedPanic(&err)
	policyType := reflect.TypeOf(subject.NewPolicy())
	walker := typeWalker{isVisited: map[typeFlow]bool{}}
	walker.visitMethods(typeFlow{valueType: policyType}, policyType.String())
	return errors.Join(walker.violations...)
}

// A typeFlow is a type, and the direction in which its values pass between the machine and the policy.
type typeFlow struct {
	valueType reflect.Type
	// isToPolicy is true if the policy receives the value, and false if it supplies the value.
	isToPolicy bool
}

// withType returns a flow of valueType in the same direction.
func (f typeFlow) withType(valueType reflect.Type) typeFlow {
	f.valueType = valueType
	return f
}

// A typeWalker traverses the types that pass between a machine and a policy.
type typeWalker struct {
	isVisited  map[typeFlow]bool
	violations []error
}

func exposesRuntime(valueType reflect.Type) bool {
	return valueType == reflect.TypeFor[sim.Job]() ||
		valueType.Implements(reflect.TypeFor[sim.Workload]()) ||
		valueType.Implements(reflect.TypeFor[sim.Machine]())
}

// visitType visits flow and the types reachable from it. selectorPath is the selector expression that reaches flow.
func (w *typeWalker) visitType(flow typeFlow, selectorPath string) {
	if w.isVisited[flow] {
		return
	}
	w.isVisited[flow] = true
	valueType := flow.valueType
	if exposesRuntime(valueType) {
		// A value that the policy supplies is not a leak, because the policy cannot have obtained it from the machine.
		if flow.isToPolicy {
			w.violations = append(w.violations,
				fmt.Errorf("the policy can read actual runtimes: %v is reachable through %s", valueType, selectorPath))
		}
		return
	}
	switch valueType.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		w.visitType(flow.withType(valueType.Elem()), selectorPath)
	case reflect.Map:
		w.visitType(flow.withType(valueType.Key()), selectorPath)
		w.visitType(flow.withType(valueType.Elem()), selectorPath)
	case reflect.Func:
		w.visitSignature(flow, 0, selectorPath)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(valueType) {
			if field.IsExported() {
				w.visitType(flow.withType(field.Type), selectorPath+"."+field.Name)
			}
		}
	default:
	}
	// The machine runs the policy's code only through interfaces and function values.
	if flow.isToPolicy || valueType.Kind() == reflect.Interface {
		w.visitMethods(flow, selectorPath)
	}
}

// visitMethods visits the signatures of the exported methods of flow's type, including those with a pointer receiver.
func (w *typeWalker) visitMethods(flow typeFlow, selectorPath string) {
	receiverType, firstParameterIndex := flow.valueType, 1
	switch receiverType.Kind() {
	case reflect.Interface:
		firstParameterIndex = 0 // The signature of an interface's method has no receiver.
	case reflect.Pointer:
	default:
		receiverType = reflect.PointerTo(receiverType)
	}
	for method := range receiverType.Methods() {
		if method.IsExported() {
			w.visitSignature(flow.withType(method.Type), firstParameterIndex, selectorPath+"."+method.Name)
		}
	}
}

// visitSignature visits a function type. Its results flow in the same direction as the function, and its parameters
// in the opposite direction.
func (w *typeWalker) visitSignature(flow typeFlow, firstParameterIndex int, selectorPath string) {
	for parameterIndex := firstParameterIndex; parameterIndex < flow.valueType.NumIn(); parameterIndex++ {
		parameterType := flow.valueType.In(parameterIndex)
		parameterFlow := typeFlow{valueType: parameterType, isToPolicy: !flow.isToPolicy}
		w.visitType(parameterFlow, fmt.Sprintf("%s(%v)", selectorPath, parameterType))
	}
	for resultType := range flow.valueType.Outs() {
		w.visitType(flow.withType(resultType), selectorPath+"()")
	}
}
