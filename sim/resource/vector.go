// Package resource defines the amounts of CPUs, memory and GPUs that nodes have and that jobs request.
package resource

import (
	"strconv"
	"strings"
)

// A Kind is one of the resources of a node.
type Kind uint8

// Values of Kind.
const (
	CPU Kind = iota
	Memory
	GPU
)

// Kinds lists every Kind.
var Kinds = [...]Kind{CPU, Memory, GPU}

// Unit is the amount of one CPU or one GPU device. CPUs and GPUs are counted in thousandths.
const Unit = 1000

// MaxDevices is the maximum number of GPUs of one node. Each uses one bit of a DeviceSet.
const MaxDevices = 64

// Key returns the name of the scenario key: "cpus", "memory" or "gpus".
func (k Kind) Key() string { return [...]string{"cpus", "memory", "gpus"}[k] }

// String returns the name in text: "CPUs", "memory" or "GPUs".
func (k Kind) String() string { return [...]string{"CPUs", "memory", "GPUs"}[k] }

// ToNumber converts amount to the unit of the scenario key: CPUs, MiB or GPUs.
func (k Kind) ToNumber(amount int64) float64 {
	if k == Memory {
		return float64(amount)
	}
	return float64(amount) / Unit
}

// FormatQuantity formats amount without the name of the resource: "0.5", "6G" or "1500M". The result round-trips
// through Parse.
func (k Kind) FormatQuantity(amount int64) string {
	scaledAmount, suffix := k.ToNumber(amount), ""
	if k == Memory && amount != 0 {
		suffix = "M"
		for _, largerSuffix := range []string{"G", "T"} {
			if amount < 1024 || amount%256 != 0 {
				break
			}
			scaledAmount, suffix = scaledAmount/1024, largerSuffix
			if amount%1024 != 0 {
				break
			}
			amount /= 1024
		}
	}
	return strconv.FormatFloat(scaledAmount, 'f', -1, 64) + suffix
}

// FormatAmount formats amount with the name of the resource: "1 CPU", "6G" or "0.5 GPUs".
func (k Kind) FormatAmount(amount int64) string {
	switch {
	case k == Memory && amount != 0:
		return k.FormatQuantity(amount)
	case amount == Unit:
		return "1 " + strings.TrimSuffix(k.String(), "s")
	}
	return k.FormatQuantity(amount) + " " + k.String()
}

// A Vector is an amount of each resource: thousandths of a CPU, MiB of memory, and thousandths of a GPU.
type Vector struct{ CPUs, Memory, GPUs int64 }

// GetAmount returns the amount of kind.
func (v Vector) GetAmount(kind Kind) int64 {
	switch kind {
	case CPU:
		return v.CPUs
	case Memory:
		return v.Memory
	default:
		return v.GPUs
	}
}

// WithAmount returns v with the amount of kind replaced.
func (v Vector) WithAmount(kind Kind, amount int64) Vector {
	switch kind {
	case CPU:
		v.CPUs = amount
	case Memory:
		v.Memory = amount
	default:
		v.GPUs = amount
	}
	return v
}

// Add returns the element-wise sum of v and addend.
func (v Vector) Add(addend Vector) Vector {
	return Vector{v.CPUs + addend.CPUs, v.Memory + addend.Memory, v.GPUs + addend.GPUs}
}

// Subtract returns the element-wise difference of v and subtrahend.
func (v Vector) Subtract(subtrahend Vector) Vector {
	return Vector{v.CPUs - subtrahend.CPUs, v.Memory - subtrahend.Memory, v.GPUs - subtrahend.GPUs}
}

// Scale returns v times factor.
func (v Vector) Scale(factor int) Vector {
	return Vector{v.CPUs * int64(factor), v.Memory * int64(factor), v.GPUs * int64(factor)}
}

// Min returns the element-wise minimum of v and otherVector.
func (v Vector) Min(otherVector Vector) Vector {
	return Vector{min(v.CPUs, otherVector.CPUs), min(v.Memory, otherVector.Memory), min(v.GPUs, otherVector.GPUs)}
}

// Max returns the element-wise maximum of v and otherVector.
func (v Vector) Max(otherVector Vector) Vector {
	return Vector{max(v.CPUs, otherVector.CPUs), max(v.Memory, otherVector.Memory), max(v.GPUs, otherVector.GPUs)}
}

// Covers reports whether every element of v is at least the corresponding element of requiredAmount.
func (v Vector) Covers(requiredAmount Vector) bool {
	return v.CPUs >= requiredAmount.CPUs && v.Memory >= requiredAmount.Memory && v.GPUs >= requiredAmount.GPUs
}

// IsZero reports whether every amount is 0.
func (v Vector) IsZero() bool { return v == Vector{} }

// String lists the amounts that are not 0: "2 CPUs, 6G".
func (v Vector) String() string {
	var amountTexts []string
	for _, kind := range Kinds {
		if amount := v.GetAmount(kind); amount != 0 {
			amountTexts = append(amountTexts, kind.FormatAmount(amount))
		}
	}
	if amountTexts == nil {
		return "no resources"
	}
	return strings.Join(amountTexts, ", ")
}
