package sim

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"

	"schedlab/sim/format"
)

// Unit selects the display format of a metric.
type Unit uint8

// The units.
const (
	Number       Unit = iota
	Duration          // seconds
	Fraction          // 0 to 1
	PerSecond         // jobs per second
	UnitlessTime      // seconds, shown as a bare number
)

// OptimizationDirection specifies whether a metric is minimized or maximized.
type OptimizationDirection uint8

// The optimization directions.
const (
	Minimize OptimizationDirection = iota
	Maximize
	Neutral
)

// A Metric is one named measurement of a run.
type Metric struct {
	Name      string
	Value     float64
	Unit      Unit
	Direction OptimizationDirection
	// OmitIfZero hides the metric from summaries while Value is 0.
	OmitIfZero bool
}

// String returns the rounded value with its unit.
func (m Metric) String() string {
	switch m.Unit {
	case Duration:
		return Seconds(m.Value).FormatApproximate()
	case UnitlessTime:
		return format.FormatDecimal(m.Value)
	case Fraction:
		return format.FormatPercent(m.Value)
	case PerSecond:
		if m.Value > 0 && m.Value < 0.1 {
			return format.FormatNumber(m.Value*3600) + "/h"
		}
		return format.FormatNumber(m.Value) + "/s"
	default:
		return format.FormatNumber(m.Value)
	}
}

// Metrics is a list of metrics in display order.
type Metrics []Metric

// Find returns the metric with the given name.
func (metrics Metrics) Find(name string) (Metric, bool) {
	for _, metric := range metrics {
		if metric.Name == name {
			return metric, true
		}
	}
	return Metric{}, false
}

// FilterVisible returns a copy without the OmitIfZero metrics whose value is 0.
func (metrics Metrics) FilterVisible() Metrics {
	return slices.DeleteFunc(slices.Clone(metrics),
		func(metric Metric) bool { return metric.OmitIfZero && metric.Value == 0 })
}

// Names returns the name of each metric.
func (metrics Metrics) Names() []string {
	names := make([]string, len(metrics))
	for i, metric := range metrics {
		names[i] = metric.Name
	}
	return names
}

// MarshalJSONTo writes an object from name to value, in display order.
func (metrics Metrics) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if err := encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, metric := range metrics {
		if err := marshalMember(encoder, metric.Name, metric.Value); err != nil {
			return fmt.Errorf("metric %s: %w", metric.Name, err)
		}
	}
	return encoder.WriteToken(jsontext.EndObject)
}

func marshalMember[T any](encoder *jsontext.Encoder, name string, value T) error {
	if err := encoder.WriteToken(jsontext.String(name)); err != nil {
		return err
	}
	return json.MarshalEncode(encoder, value)
}

// DivideOrZero returns numerator/denominator, or 0 if denominator is 0.
func DivideOrZero(numerator, denominator float64) float64 {
	if denominator == 0 {
		return 0
	}
	return numerator / denominator
}
