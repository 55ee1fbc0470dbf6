package policies_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"schedlab/policies"
	"schedlab/policies/spec"
	"schedlab/sim"
)

// stubPolicy records the model that its spec was registered for.
type stubPolicy struct {
	model         string
	panicsInClone bool
}

func (p stubPolicy) Clone() sim.Policy {
	if p.panicsInClone {
		panic("clone failed")
	}
	return p
}

func newStubSpec(model, name, extension string) spec.Spec {
	return spec.Spec{
		Name: name, Model: model, Extension: extension,
		New: func(*spec.Args) (sim.Policy, error) { return stubPolicy{model: model}, nil },
	}
}

// buildCustomPolicy builds a batch policy named custom, whose constructor is newPolicy.
func buildCustomPolicy(newPolicy func(*spec.Args) (sim.Policy, error)) (policies.ConfiguredPolicy, error) {
	registry := policies.Registry{{Name: "custom", Model: "batch", New: newPolicy}}
	return registry.BuildPolicy("custom", spec.Env{Model: "batch"})
}

func TestNameAndExtensionResolvePerModel(t *testing.T) {
	registry := append(policies.Builtin(),
		newStubSpec("timeshare", "fcfs", ""), newStubSpec("timeshare", "script", ".star"))
	for _, policyText := range []string{"fcfs", "FCFS", "mine.star", `C:\dir\mine.star:depth=2`} {
		ref, err := registry.ParseRef(policyText, "batch")
		if err != nil || ref.Spec.Model != "batch" {
			t.Errorf("%s on batch: spec = %+v, error = %v", policyText, ref.Spec, err)
		}
		policy, err := registry.BuildPolicy(policyText, spec.Env{Model: "timeshare"})
		if err != nil {
			t.Fatalf("%s on timeshare: %v", policyText, err)
		}
		if instance, err := policy.NewInstance(); instance != (stubPolicy{model: "timeshare"}) {
			t.Errorf("%s on timeshare: instance = %+v, error = %v", policyText, instance, err)
		}
	}
	names := registry.FilterByModel("").Names()
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		t.Errorf("Names returned a duplicate: %v", names)
	}
}

func TestPolicyOfAnotherModelIsRejected(t *testing.T) {
	registry := policies.Registry{newStubSpec("batch", "fcfs", ""), newStubSpec("tasks", "central", "")}
	_, err := registry.ParseRef("fcfs", "tasks")
	const expected = `fcfs is a policy of the batch machine, and this is a tasks machine; ` +
		`set model = "batch" in [machine] (or choose from central)`
	if err == nil || err.Error() != expected {
		t.Errorf("error = %v, expected %s", err, expected)
	}
}

func TestBuiltinKeysAreUnique(t *testing.T) {
	isRegistered := map[[2]string]bool{}
	for _, policy := range policies.Builtin() {
		registryKey := [2]string{policy.Model, strings.ToLower(policy.Name)}
		if isRegistered[registryKey] {
			t.Errorf("%v is registered twice", registryKey)
		}
		isRegistered[registryKey] = true
	}
}

func TestPanicInConstructorBecomesError(t *testing.T) {
	_, err := buildCustomPolicy(func(*spec.Args) (sim.Policy, error) { panic("constructor failed") })
	panicErr, ok := errors.AsType[*sim.PanicError](err)
	if !ok || !strings.HasPrefix(err.Error(), "policy custom: ") ||
		!strings.HasPrefix(panicErr.Location, "registry_test.go:") {
		t.Errorf("error = %v, expected the policy's name and the location of the panic", err)
	}
}

func TestPanicInCloneBecomesError(t *testing.T) {
	policy, err := buildCustomPolicy(func(*spec.Args) (sim.Policy, error) {
		return stubPolicy{panicsInClone: true}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = policy.NewInstance()
	if _, ok := errors.AsType[*sim.PanicError](err); !ok || !strings.HasPrefix(err.Error(), "policy custom: ") {
		t.Errorf("error = %v, expected a PanicError with the policy's name", err)
	}
}

func TestOnlySourceErrorOmitsPolicyPrefix(t *testing.T) {
	cause := errors.New("custom:3: syntax error")
	for constructorErr, expected := range map[error]string{
		cause:                         "policy custom: custom:3: syntax error",
		&spec.SourceError{Err: cause}: "custom:3: syntax error",
	} {
		_, err := buildCustomPolicy(func(*spec.Args) (sim.Policy, error) { return nil, constructorErr })
		if err == nil || err.Error() != expected {
			t.Errorf("error = %v, expected %s", err, expected)
		}
	}
}

func TestConstructorTraitsDoNotModifyRegistry(t *testing.T) {
	registry := policies.Registry{{Name: "custom", Model: "batch", New: func(args *spec.Args) (sim.Policy, error) {
		args.IsOracle = true
		return stubPolicy{}, nil
	}}}
	policy, err := registry.BuildPolicy("custom", spec.Env{Model: "batch"})
	if err != nil || !policy.Spec.IsOracle || registry[0].IsOracle {
		t.Errorf("configured spec = %+v, registered spec = %+v, error = %v", policy.Spec, registry[0], err)
	}
}
